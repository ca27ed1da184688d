//! Uploads a large file to Storage in pieces. Google discards an upload that is never finished.

use mudeck_engine::{ApiAction, Class};
use mudeck_provider::upload::{Piece, PlannedFile};
use reqwest::header::{CONTENT_RANGE, LOCATION, RANGE};

use super::connection::{exchange, with_body};
use super::prelude::*;

const ACTION: ApiAction = ApiAction { name: "storage:upload", class: Class::Change };

impl Google {
    /// `request` inserts the object, and has its description for a body.
    pub async fn upload_in_pieces(
        &self,
        request: ApiRequest,
        mut file: PlannedFile<'_>,
    ) -> Result<()> {
        let (headers, _) = self.call(Mode::Write, &request.with("uploadType", "resumable")).await?;
        let url = headers.get(LOCATION).and_then(|url| url.to_str().ok());
        let Some(url) = url.filter(|url| !self.is_invented(url)) else {
            return Err(Fault::Failed("Storage gave no address to upload to".into()));
        };
        while let Some(piece) = file.next().await? {
            // The address is the upload's own credential.
            self.cx.call(ACTION, Mode::Write, &(), || self.put(url, &piece, file.size)).await?;
        }
        Ok(())
    }

    /// Google ignores the bytes that it has already, so a piece can be sent again.
    async fn put(&self, url: &str, piece: &Piece, size: u64) -> Result<()> {
        let last = piece.offset + piece.bytes.len() as u64 - 1;
        let range = format!("bytes {}-{last}/{size}", piece.offset);
        let request =
            with_body(self.http().put(url).header(CONTENT_RANGE, range), piece.bytes.clone());
        let (headers, object) = exchange(ACTION.name, request).await?;
        let has_piece = headers.get(RANGE).is_some_and(|kept| *kept == format!("bytes=0-{last}"));
        if has_piece || last + 1 == size && !object.is_empty() {
            return Ok(());
        }
        Err(Fault::Uncertain(format!("{}: Storage kept only a part of what was sent", ACTION.name)))
    }
}
