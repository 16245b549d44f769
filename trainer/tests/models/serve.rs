//! `serve`, on loopback, as its callers see it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStderr, Stdio};

use serde_json::{Value, json};

use super::{Scratch, fixture};

const JSON: &str = "Content-Type: application/json\r\n";
const FORM: &str = "Content-Type: application/x-www-form-urlencoded\r\n";

struct Served {
    child: Child,
    #[cfg_attr(not(unix), expect(dead_code, reason = "it only keeps the pipe open"))]
    stderr: BufReader<ChildStderr>,
    /// As in `127.0.0.1:4000`.
    address: String,
}

impl Served {
    fn start(scratch: &Scratch, arguments: &str) -> Self {
        let mut command = scratch.command(&format!("serve --port 0 {arguments}"));
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut stderr = BufReader::new(child.stderr.take().unwrap());
        let mut said = String::new();
        while !said.contains("http://") {
            assert_ne!(stderr.read_line(&mut said).unwrap(), 0, "{said}");
        }
        let address = said.split("http://").nth(1).unwrap().trim().to_owned();
        Self {
            child,
            stderr,
            address,
        }
    }

    fn send(&self, start: &str, headers: &str, body: &str) -> TcpStream {
        let host = if headers.contains("Host:") {
            ""
        } else {
            "Host: localhost\r\n"
        };
        let length = body.len();
        self.send_raw(&format!(
            "{start} HTTP/1.1\r\n{host}{headers}Content-Length: {length}\r\nConnection: close\r\n\r\n{body}"
        ))
    }

    fn send_raw(&self, request: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.write_all(request.as_bytes()).unwrap();
        stream
    }

    fn call(&self, start: &str, headers: &str, body: &str) -> (u16, Value) {
        receive(self.send(start, headers, body))
    }

    #[track_caller]
    fn translate(&self, request: Value) -> Value {
        let (status, answer) = self.call("POST /translate", JSON, &request.to_string());
        assert_eq!(status, 200, "{answer}");
        answer
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn receive(mut stream: TcpStream) -> (u16, Value) {
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    let (head, body) = response.split_once("\r\n\r\n").unwrap();
    (head[9..12].parse().unwrap(), body.parse().unwrap())
}

fn from_german(q: impl Into<Value>) -> Value {
    json!({ "q": q.into(), "source": "de", "target": "en" })
}

#[test]
fn it_speaks_libretranslate_s_api() {
    let scratch = Scratch::with_recipes();
    let server = Served::start(&scratch, "");
    let dog = json!({ "translatedText": "The dog is black." });
    assert_eq!(server.translate(from_german("Der Hund ist schwarz.")), dog);
    let form = "q=Der+Hund+ist+schwarz.&source=de-DE&target=en";
    assert_eq!(
        server.call("POST /translate", FORM, form),
        (200, dog.clone())
    );
    let field = |name, value| {
        format!("--x\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n{value}\r\n")
    };
    let multipart = field("q", "Der Hund ist schwarz.") + "--x--\r\n";
    let kind = "Content-Type: multipart/form-data; boundary=x\r\n";
    assert_eq!(
        server.call("POST /translate?source=de&target=en", kind, &multipart),
        (200, dog)
    );

    let list = server.translate(json!({ "q": ["Water\r\n\r\nThe dog is black.", ""], "source": "auto", "target": "de", "alternatives": 2 }));
    assert_eq!(
        list["translatedText"],
        json!(["Wasser\r\n\r\nDer Hund ist schwarz.", ""])
    );
    assert_eq!(list["detectedLanguage"][1]["language"], "en");
    assert_eq!(list["alternatives"][0].as_array().unwrap().len(), 2);
    let html = server.translate(json!({ "q": "<p>The <b>dog</b> is black.</p>", "source": "auto", "target": "de", "format": "html" }));
    assert_eq!(
        html["translatedText"],
        "<p>Der <b>Hund</b> ist schwarz.</p>"
    );

    for (text, language) in [
        ("Danke", "de"),
        ("Thanks", "en"),
        ("Je ne sais pas ce que vous voulez dire.", "fr"),
    ] {
        let (_, found) = server.call("POST /detect", JSON, &json!({ "q": text }).to_string());
        assert_eq!(found[0]["language"], language, "{text}");
    }
    let german = json!({ "code": "de", "name": "German", "targets": ["de", "en"] });
    assert_eq!(server.call("GET /languages", "", "").1[0], german);

    for (body, message) in [
        (
            "source=de&target=en",
            "Invalid request: missing q parameter",
        ),
        ("q=a&source=de&target=fr", "fr is not supported"),
        (
            "q=a&source=de&target=en&format=pdf",
            "pdf format is not supported",
        ),
    ] {
        assert_eq!(
            server.call("POST /translate", FORM, body),
            (400, json!({ "error": message }))
        );
    }
    assert_eq!(server.call("POST /translate", JSON, "{").0, 400);
    assert_eq!(server.call("GET /translate", "", "").0, 405);
}

#[test]
fn it_answers_opus_cat_s_plugins_with_the_user_s_terms() {
    let scratch = Scratch::with_recipes();
    scratch.write("terms.csv", "en,de\nhound,Hund\n");
    let server = Served::start(&scratch, "--glossary terms.csv");
    let call = |action: &str, input: &str| {
        let query = format!("tokenCode=0&input={input}&srcLangCode=deu&trgLangCode=eng&modelTag=");
        server
            .call(&format!("GET /MTRestService/{action}?{query}"), "", "")
            .1
    };
    assert_eq!(
        call("Translate", "Der+Hund+ist+schwarz."),
        "The hound is black."
    );
    let aligned = call("TranslateJson", "Die+Katze+ist+wei%C3%9F.");
    assert_eq!(aligned["translation"], "The cat is white.");
    assert_eq!(
        aligned["SegmentedTranslation"],
        json!(["▁The", "▁cat", "▁is", "▁white", "."])
    );
    assert_eq!(aligned["SegmentedAlignmentTargetToSource"]["1"], json!([1]));
    assert_eq!(
        call("ListSupportedLanguagePairs", ""),
        json!(["de-en", "en-de"])
    );
}

#[test]
fn callers_that_come_together_each_get_what_the_command_gives() {
    let scratch = Scratch::with_recipes();
    let lines =
        Vec::from_iter((2..130).map(|count| format!("Auf der Wiese spielen {count} Hunde.")));
    scratch.write("de", lines.join("\n"));
    let expected = scratch
        .succeeds("translate --model multi30k-transformer -i de")
        .stdout;
    let server = Served::start(&scratch, "multi30k-transformer");
    let ask = |text: &String| {
        server.send(
            "POST /translate",
            JSON,
            &from_german(text.as_str()).to_string(),
        )
    };
    let whole = ask(&lines.join("\n"));
    let callers = Vec::from_iter(lines.iter().map(ask));
    for (caller, expected) in callers.into_iter().zip(expected.lines()) {
        assert_eq!(receive(caller).1["translatedText"], expected);
    }
    assert_eq!(receive(whole).1["translatedText"], expected.trim_end());
}

#[test]
fn it_goes_through_english_where_no_model_has_the_pair() {
    let scratch = Scratch::with_copy(&fixture("published/t5"), "t5");
    scratch.succeeds("import t5 --out t5.safetensors");
    let line = "translate --model multi30k-transformer --then t5.safetensors --to fr Ein Hund.";
    let expected = scratch.succeeds(line).stdout;
    let server = Served::start(&scratch, "multi30k-transformer t5.safetensors");
    let answer = server.translate(json!({ "q": "Ein Hund.", "source": "de", "target": "fr" }));
    assert_eq!(answer["translatedText"], expected.trim_end());
}

#[test]
fn it_refuses_web_pages_strangers_and_what_is_too_large_or_too_slow() {
    let scratch = Scratch::with_recipes();
    scratch.refuses("serve --host 0.0.0.0", 1, "--api-key");
    let server = Served::start(&scratch, "multi30k-transformer");
    let half_a_head = server.send_raw("POST /translate HTTP/1.1\r\n");
    let half_a_body = server.send_raw("POST /translate HTTP/1.1\r\nContent-Length: 9\r\n\r\nq=");
    for (header, status) in [
        ("Origin: http://localhost", 200),
        ("Origin: https://example.org", 403),
        ("Origin: null", 403),
        ("Sec-Fetch-Site: cross-site", 403),
        ("Host: example.org:5000", 403),
        ("Host: [::1]:5000", 200),
    ] {
        assert_eq!(
            server
                .call("GET /languages", &format!("{header}\r\n"), "")
                .0,
            status,
            "{header}"
        );
    }
    assert_eq!(
        server.call("POST /translate", FORM, &"a".repeat(2 << 20)).0,
        413
    );

    let keyed = Served::start(&scratch, "multi30k-transformer --api-key open");
    for (key, status) in [("", 400), ("&api_key=shut", 403), ("&api_key=open", 200)] {
        assert_eq!(
            keyed.call("POST /detect", FORM, &format!("q=Hund{key}")).0,
            status
        );
    }
    assert_eq!(
        keyed
            .call("GET /MTRestService/Translate?tokenCode=0", "", "")
            .0,
        403
    );
    assert_eq!(
        [half_a_head, half_a_body].map(|it| receive(it).0),
        [408, 408]
    );
}

/// A text that keeps a thread of the default model at work for many seconds.
fn long_request() -> String {
    let lines = (0..3_000)
        .map(|number| format!("Im Haus Nummer {number} wohnt eine alte Frau mit ihrer Katze.\n"));
    from_german(String::from_iter(lines)).to_string()
}

#[test]
fn a_full_queue_of_documents_is_refused_and_holds_up_no_sentence() {
    let scratch = Scratch::with_recipes();
    let server = Served::start(&scratch, "--threads 1");
    let request = long_request();
    let (sender, answers) = std::sync::mpsc::channel();
    for _ in 0..33 {
        let (mut stream, sender) = (
            server.send("POST /translate", JSON, &request),
            sender.clone(),
        );
        std::thread::spawn(move || {
            let mut status = [0; 12];
            stream.read_exact(&mut status).map(|()| sender.send(status))
        });
    }
    assert_eq!(&answers.recv().unwrap(), b"HTTP/1.1 429");
    assert_eq!(
        server.translate(from_german("Guten Morgen!"))["translatedText"],
        "Good morning!"
    );
    assert!(answers.try_recv().is_err());
}

#[cfg(unix)]
#[test]
fn ctrl_c_finishes_what_is_running_and_no_text_is_logged() {
    let scratch = Scratch::with_recipes();
    let mut server = Served::start(&scratch, "multi30k-transformer");
    let body = from_german("Ein Geheimnis.").to_string();
    let length = body.len();
    let mut caller = server.send_raw(&format!(
        "POST /translate HTTP/1.1\r\n{JSON}Content-Length: {length}\r\nExpect: 100-continue\r\n\r\n"
    ));
    caller
        .read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()])
        .unwrap();
    let signal = format!("kill -INT {}", server.child.id());
    assert!(scratch.shell(&signal).status().unwrap().success());
    let mut said = String::new();
    server.stderr.read_line(&mut said).unwrap();
    caller.write_all(body.as_bytes()).unwrap();
    assert_eq!(receive(caller).0, 200);
    assert!(server.child.wait().unwrap().success());
    server.stderr.read_to_string(&mut said).unwrap();
    assert!(
        said.starts_with("Finishing") && said.lines().count() == 1,
        "{said}"
    );
}
