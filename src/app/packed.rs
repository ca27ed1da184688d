//! A list that is kept compressed, and read once, an item at a time.

use std::io::{BufRead, BufReader, BufWriter, Cursor, Write};
use std::marker::PhantomData;

use anyhow::Result;
use flate2::Compression;
use flate2::bufread::DeflateDecoder;
use flate2::write::DeflateEncoder;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Thousands of records are mostly the same tags and keys, so they pack to a small fraction.
pub struct Packed<T> {
    json_lines: Vec<u8>,
    item: PhantomData<T>,
}

impl<T: Serialize + DeserializeOwned> Packed<T> {
    pub fn new(items: impl IntoIterator<Item = T>) -> Result<Self> {
        let mut writer = BufWriter::new(DeflateEncoder::new(Vec::new(), Compression::fast()));
        for item in items {
            writer.write_all(&serde_json::to_vec(&item)?)?;
            writer.write_all(b"\n")?;
        }
        let encoder = writer.into_inner().map_err(|error| error.into_error())?;
        Ok(Self { json_lines: encoder.finish()?, item: PhantomData })
    }

    pub fn unpack(self) -> impl Iterator<Item = T> + Send {
        let lines = BufReader::new(DeflateDecoder::new(Cursor::new(self.json_lines))).split(b'\n');
        // Neither step can fail on what `new` wrote.
        lines.map_while(|line| serde_json::from_slice(&line.ok()?).ok())
    }
}

#[cfg(test)]
mod tests {
    use mudeck_model::{Address, Record, Stage, State};
    use serde_json::json;

    use super::*;

    fn record(number: usize) -> Option<Record> {
        let record = Record {
            address: Address::new("shelf", &format!("n{number}")),
            state: State::Current(Stage::Ready(format!("x-{number}"))),
            want: json!({"script": "one\ntwo\r\n", "share": 0.1, "label": "naïve", "none": null}),
            tags: [("MU-ID".to_owned(), "SHOP-DEV-2031040915-QK".to_owned())].into(),
            ..Record::default()
        };
        (!number.is_multiple_of(7)).then_some(record)
    }

    #[test]
    fn items_come_back_whole_and_in_order() {
        for count in [0, 1, 2000] {
            let items: Vec<_> = (0..count).map(record).collect();
            assert_eq!(Vec::from_iter(Packed::new(items.clone()).unwrap().unpack()), items);
        }
    }

    #[test]
    fn a_record_takes_tens_of_bytes() {
        assert!(Packed::new((0..2000).map(record)).unwrap().json_lines.len() < 2000 * 50);
    }
}
