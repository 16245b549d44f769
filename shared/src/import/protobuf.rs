//! The wire format of protocol buffers, as far as a SentencePiece model needs it.

// The wire types, which are the low three bits of a field's key.
const VARINT: u64 = 0;
const FIXED_64: u64 = 1;
const LENGTH_DELIMITED: u64 = 2;
const FIXED_32: u64 = 5;

/// The fields of one message, each with its number.
pub struct Message<'a> {
    fields: Vec<(u64, Value<'a>)>,
}

enum Value<'a> {
    Integer(u64),
    /// A string, a nested message, or a number of fixed width.
    Bytes(&'a [u8]),
}

impl<'a> Message<'a> {
    /// `None` if the bytes are no message.
    pub fn decode(mut bytes: &'a [u8]) -> Option<Self> {
        let mut fields = Vec::new();
        while !bytes.is_empty() {
            let key = take_varint(&mut bytes)?;
            let value = match key & 7 {
                VARINT => Value::Integer(take_varint(&mut bytes)?),
                FIXED_32 => Value::Bytes(bytes.split_off(..4)?),
                FIXED_64 => Value::Bytes(bytes.split_off(..8)?),
                LENGTH_DELIMITED => {
                    let length = take_varint(&mut bytes)?.try_into().ok()?;
                    Value::Bytes(bytes.split_off(..length)?)
                }
                _ => return None,
            };
            fields.push((key >> 3, value));
        }
        Some(Self { fields })
    }

    pub fn integer(&self, field: u64) -> Option<u64> {
        self.fields.iter().find_map(|(number, value)| match value {
            Value::Integer(integer) if *number == field => Some(*integer),
            _ => None,
        })
    }

    /// The bytes of each occurrence of a field.
    pub fn repeated(&self, field: u64) -> impl Iterator<Item = &'a [u8]> {
        self.fields
            .iter()
            .filter_map(move |(number, value)| match value {
                Value::Bytes(bytes) if *number == field => Some(*bytes),
                _ => None,
            })
    }

    pub fn bytes(&self, field: u64) -> Option<&'a [u8]> {
        self.repeated(field).next()
    }

    pub fn string(&self, field: u64) -> Option<&'a str> {
        str::from_utf8(self.bytes(field)?).ok()
    }
}

/// Takes an integer off the front of `bytes`. It has seven bits to a byte, the lowest first, and
/// every byte but the last has its top bit set.
fn take_varint(bytes: &mut &[u8]) -> Option<u64> {
    let last = bytes.iter().take(10).position(|byte| *byte < 0x80)?;
    let groups = bytes.split_off(..=last)?.iter().rev();
    Some(groups.fold(0, |high: u64, low| high << 7 | u64::from(low & 0x7f)))
}
