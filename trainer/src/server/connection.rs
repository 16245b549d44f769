//! Accepting connections, and closing those that are too many or too slow.

use std::cell::Cell;
use std::convert::Infallible;
use std::pin::pin;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};

use anyhow::Result;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{JoinSet, LocalSet};
use tokio::time::{sleep, timeout};

use super::Server;
use super::call::{PATIENCE, Refusal};

/// Fewer than the 1,024 files that a process may usually have open.
const MAX_CONNECTIONS: usize = 512;
/// How often the signal to stop, and a caller's silence, are looked at.
const TICK: Duration = Duration::from_millis(100);
/// How long what a refused caller still sends is read. Closing at once could discard our answer.
const LINGER: Duration = Duration::from_secs(1);

pub fn accept_all(
    listener: std::net::TcpListener,
    server: Rc<Server>,
    is_stopping: &'static AtomicBool,
) -> Result<()> {
    listener.set_nonblocking(true)?;
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    LocalSet::new().block_on(&runtime, async {
        let listener = TcpListener::from_std(listener)?;
        let mut connections = JoinSet::new();
        while !is_stopping.load(SeqCst) {
            let accepted = timeout(TICK, listener.accept()).await;
            while connections.try_join_next().is_some() {}
            match accepted {
                Ok(Ok((stream, _))) if connections.len() < MAX_CONNECTIONS => {
                    connections.spawn_local(serve(stream, Rc::clone(&server), is_stopping));
                }
                Ok(Ok((stream, _))) => {
                    let refusal = Refusal::busy();
                    connections.spawn_local(close(stream, Some(refusal)));
                }
                // No more files can be opened, until a connection has closed.
                Ok(Err(_)) => sleep(TICK).await,
                Err(_) => {}
            }
        }
        drop(listener);
        while connections.join_next().await.is_some() {}
        Ok(())
    })
}

async fn serve(mut stream: TcpStream, server: Rc<Server>, is_stopping: &AtomicBool) {
    let _ = stream.set_nodelay(true);
    // Since when it has been the caller's turn, to send a request's head or to read an answer.
    let waiting_since = Cell::new(Some(Instant::now()));
    let has_answered = Cell::new(false);
    let service = service_fn(|request| async {
        waiting_since.set(None);
        let answer = server.answer(request).await;
        waiting_since.set(Some(Instant::now()));
        has_answered.set(true);
        Ok::<_, Infallible>(answer.unwrap_or_else(Refusal::into_response))
    });
    let is_slow = {
        let connection = http1::Builder::new().serve_connection(TokioIo::new(&mut stream), service);
        let mut connection = pin!(connection);
        loop {
            if timeout(TICK, connection.as_mut()).await.is_ok() {
                break false;
            }
            if waiting_since
                .get()
                .is_some_and(|it| it.elapsed() > PATIENCE)
            {
                break true;
            }
            if is_stopping.load(SeqCst) {
                connection.as_mut().graceful_shutdown();
            }
        }
    };
    match (is_slow, has_answered.get()) {
        // A connection that was kept for a request which never came.
        (true, true) => {}
        _ => close(stream, is_slow.then(Refusal::slow)).await,
    }
}

/// Ends a connection, with a refusal that answers no request if there is one.
async fn close(stream: TcpStream, refusal: Option<Refusal>) {
    let finish = async {
        if let Some(refusal) = refusal {
            let (status, body) = (refusal.status, refusal.body().to_string());
            let length = body.len();
            let response = format!(
                "HTTP/1.1 {status}\r\ncontent-type: application/json\r\ncontent-length: {length}\r\nconnection: close\r\n\r\n{body}"
            );
            stream.writable().await?;
            stream.try_write(response.as_bytes())?;
        }
        let mut unwanted = vec![0; 16 << 10];
        loop {
            stream.readable().await?;
            match stream.try_read(&mut unwanted) {
                Err(error) if error.kind() == std::io::ErrorKind::WouldBlock => {}
                Ok(1..) => {}
                ended => break ended,
            }
        }
    };
    let _ = timeout(LINGER, finish).await;
}
