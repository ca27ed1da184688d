//! Sends a file to S3: in one call if it is small, and otherwise in parts.

use std::pin::pin;

use aws_sdk_s3::primitives::ByteStream;
use aws_sdk_s3::types::{ChecksumAlgorithm, CompletedMultipartUpload, CompletedPart};
use futures::StreamExt;
use futures::stream::FuturesOrdered;
use mudeck_engine::Mode;
use mudeck_model::Token;
use mudeck_provider::storage::MARK;
use mudeck_provider::upload::{PIECE, Piece, PlannedFile};

use super::Object;
use crate::support::ec2::made;
use crate::support::prelude::*;

/// The metadata that holds the content's MD5. An ETag is that only for an object that was sent
/// whole, and that no KMS key encrypts.
pub const DIGEST: &str = "mudeck-md5";

/// Both ways of uploading describe the object alike.
macro_rules! describing {
    ($request:expr, $aws:expr, $want:expr) => {
        $request
            .bucket(&$want.bucket)
            .key(&$want.key)
            .content_type(mime_guess::from_path(&$want.key).first_or_octet_stream().as_ref())
            .storage_class($want.class.as_str().into())
            .set_acl(($want.acl != "private").then(|| $want.acl.as_str().into()))
            .metadata(MARK, $aws.deploy_id())
            .metadata(DIGEST, &$want.md5)
    };
}

pub async fn send(aws: &Aws, want: &Object, token: &Token) -> Result<()> {
    abandon(aws, want, token).await?;
    let mut file = PlannedFile::new(&aws.cx, &want.path, &want.md5)?;
    if !file.is_one_piece() {
        // Boxed, since thousands of small files wait their turn in this same future.
        let sent = Box::pin(send_in_parts(aws, want, token, file)).await;
        if sent.is_err() {
            // If this fails too, the note stays for the next run.
            abandon(aws, want, token).await.ok();
        }
        return sent;
    }
    while let Some(piece) = file.next().await? {
        // A body cannot be cloned, so the request is built again for each attempt.
        let request = || describing!(aws.s3().put_object(), aws, want).body(body(&piece));
        aws.send_built(Mode::Write, request).await?;
    }
    aws.cx.restart_timeout();
    Ok(())
}

fn body(piece: &Piece) -> ByteStream {
    piece.bytes.clone().into()
}

/// The id of an upload in parts that was begun and not completed. Its parts are billed.
pub async fn unfinished(aws: &Aws, token: &Token) -> Result<Option<String>> {
    Ok(aws.cx.session.stored().note(token).await?)
}

pub async fn abandon(aws: &Aws, object: &Object, token: &Token) -> Result<()> {
    let Some(id) = unfinished(aws, token).await? else { return Ok(()) };
    let request = aws.s3().abort_multipart_upload().bucket(&object.bucket).key(&object.key);
    aws.delete(request.upload_id(id)).await?;
    Ok(aws.cx.session.stored().delete_note(token).await?)
}

async fn send_in_parts(
    aws: &Aws,
    want: &Object,
    token: &Token,
    mut file: PlannedFile<'_>,
) -> Result<()> {
    let (s3, stored) = (aws.s3(), aws.cx.session.stored());
    let request = describing!(s3.create_multipart_upload(), aws, want);
    let id =
        made(aws.change(request.checksum_algorithm(ChecksumAlgorithm::Crc32)).await?.upload_id)?;
    stored.save_note(token, &id).await?;
    let (mut sending, mut parts) = (FuturesOrdered::new(), Vec::new());
    // A piece waits for memory that the parts in flight hold, so those must go on meanwhile.
    loop {
        let mut reading = pin!(file.next());
        let piece = loop {
            tokio::select! {
                biased;
                Some(part) = sending.next() => parts.push(part?),
                piece = &mut reading => break piece?,
            }
        };
        let Some(piece) = piece else { break };
        sending.push_back(send_part(aws, want, &id, piece));
    }
    while let Some(part) = sending.next().await {
        parts.push(part?);
    }
    let request = s3.complete_multipart_upload().bucket(&want.bucket).key(&want.key).upload_id(&id);
    let parts = CompletedMultipartUpload::builder().set_parts(Some(parts)).build();
    // A repeat may find the upload gone. The next look shows whether it was completed.
    aws.delete(request.multipart_upload(parts)).await?;
    aws.cx.restart_timeout();
    Ok(stored.delete_note(token).await?)
}

async fn send_part(aws: &Aws, want: &Object, id: &str, piece: Piece) -> Result<CompletedPart> {
    let number = (piece.offset / PIECE + 1) as i32;
    let request = || {
        let request = aws.s3().upload_part().bucket(&want.bucket).key(&want.key).upload_id(id);
        request.part_number(number).checksum_algorithm(ChecksumAlgorithm::Crc32).body(body(&piece))
    };
    let reply = aws.send_built(Mode::Write, request).await?;
    let part = CompletedPart::builder().part_number(number).set_e_tag(reply.e_tag);
    Ok(part.set_checksum_crc32(reply.checksum_crc32).build())
}
