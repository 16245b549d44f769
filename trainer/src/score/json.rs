//! JSON laid out as Python's `json.dumps` lays it out, so that it can be compared byte for byte.

use std::fmt::Write;

pub enum Json {
    Null,
    Number(f64),
    /// Written as UTF-8.
    Text(String),
    /// Written with `\u` escapes.
    AsciiText(String),
    List(Vec<Json>),
    Object(Vec<(String, Json)>),
}

impl Json {
    pub fn object<'a>(fields: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self::Object(
            fields
                .into_iter()
                .map(|(key, value)| (key.to_owned(), value))
                .collect(),
        )
    }

    pub fn to_text(&self, indent: usize) -> String {
        let (brackets, items): (_, Vec<String>) = match self {
            Self::Null => return "null".to_owned(),
            Self::Number(number) => return python_float(*number),
            Self::Text(text) => return quote(text),
            Self::AsciiText(text) => return escape_non_ascii(&quote(text)),
            Self::List(items) => (
                ['[', ']'],
                items.iter().map(|item| item.to_text(indent)).collect(),
            ),
            Self::Object(fields) => {
                let field = |(key, value): &(String, Self)| {
                    format!("{}: {}", quote(key), value.to_text(indent))
                };
                (['{', '}'], fields.iter().map(field).collect())
            }
        };
        let new_line = format!("\n{:indent$}", "");
        let items = items.join(",\n").replace('\n', &new_line);
        format!("{}{new_line}{items}\n{}", brackets[0], brackets[1])
    }
}

fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn escape_non_ascii(text: &str) -> String {
    let mut escaped = String::new();
    for unit in text.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte @ ..0x7F) => escaped.push(byte.into()),
            _ => write!(escaped, "\\u{unit:04x}").expect("a String accepts any text"),
        }
    }
    escaped
}

/// Rust and Python agree on the digits and on when to use an exponent, but Python pads it.
fn python_float(number: f64) -> String {
    let text = format!("{number:?}");
    match text
        .split_once('e')
        .and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?)))
    {
        Some((digits, power)) => format!("{digits}e{power:+03}"),
        None => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_are_written_as_python_writes_them() {
        let written = [77.0, 0.0001, 9.999e-5, 1e-231, 1e16].map(python_float);
        assert_eq!(written, ["77.0", "0.0001", "9.999e-05", "1e-231", "1e+16"]);
    }
}
