//! Sends an object in parts, several at once. One that is smaller than a part takes a single request.

use std::{io, mem};

use futures_util::FutureExt;
use object_store::{MultipartId, ObjectStoreExt, multipart::PartId, path::Path};
use sparkql_runtime::store::{Pending, Upload, Url};
use tokio::{
    sync::{Semaphore, SemaphorePermit},
    task::{JoinError, JoinSet},
};

use crate::{
    bucket::{Bucket, path_of},
    explain,
    failure::failed,
    tasks,
};

/// The mebibytes that all uploads together may have on their way.
const MOST_IN_FLIGHT: usize = 64;

static IN_FLIGHT: Semaphore = Semaphore::const_new(MOST_IN_FLIGHT);

type Sent = io::Result<(usize, PartId)>;

pub struct Multipart {
    bucket: Bucket,
    path: Path,
    /// `None` before the first part, and once the object is being finished.
    id: Option<MultipartId>,
    sending: JoinSet<Sent>,
    sent: Vec<(usize, PartId)>,
    /// The parts that were added. One that failed is neither being sent nor sent.
    count: usize,
}

/// S3 takes at most 10,000 parts, of 5 MiB to 5 GiB. Parts that double after each thousand reach past 5 TiB.
fn part_size(number: usize) -> usize {
    8 << 20 << (number / 1000).min(9)
}

/// Waits until so many bytes may be sent.
fn room_for(bytes: usize) -> io::Result<SemaphorePermit<'static>> {
    let share = bytes.div_ceil(1 << 20).clamp(1, MOST_IN_FLIGHT / 2) as u32;
    tasks::run(async move { IN_FLIGHT.acquire_many(share).await.map_err(io::Error::other) })
}

fn joined(outcome: Result<Sent, JoinError>) -> Sent {
    outcome.map_err(|_| failed("a part was not sent"))?
}

impl Multipart {
    pub fn new(bucket: Bucket, url: &Url) -> io::Result<Multipart> {
        Ok(Multipart { bucket, path: path_of(url)?, id: None, sending: JoinSet::new(), sent: Vec::new(), count: 0 })
    }

    fn start_finishing(&mut self, rest: Vec<u8>) -> io::Result<Pending<()>> {
        let (Bucket(client), path) = (self.bucket.clone(), self.path.clone());
        if self.id.is_some() && !rest.is_empty() {
            self.add(rest)?;
        } else if self.id.is_none() {
            let room = room_for(rest.len())?;
            return Ok(tasks::start(async move {
                let _room = room;
                client.put(&path, rest.into()).await.map(drop).map_err(|error| explain(&error))
            }));
        }
        let (id, count) = (self.id.take().unwrap_or_default(), self.count);
        let (mut sending, mut sent) = (mem::take(&mut self.sending), mem::take(&mut self.sent));
        Ok(tasks::start(async move {
            let outcome = async {
                while let Some(part) = sending.join_next().await {
                    sent.push(joined(part)?);
                }
                if sent.len() < count {
                    return Err(failed("a part was not sent"));
                }
                sent.sort_by_key(|&(number, _)| number);
                let parts = sent.into_iter().map(|(_, part)| part).collect();
                client.complete_multipart(&path, &id, parts).await.map(drop).map_err(|error| explain(&error))
            };
            let outcome = outcome.await;
            if outcome.is_err() {
                abort(Bucket(client), path, id, sending).await;
            }
            outcome
        }))
    }
}

impl Upload for Multipart {
    fn part_size(&self) -> usize {
        part_size(self.count)
    }

    fn add(&mut self, part: Vec<u8>) -> io::Result<()> {
        let (Bucket(client), path) = (self.bucket.clone(), self.path.clone());
        let id = match &self.id {
            Some(id) => id.clone(),
            None => {
                let (client, path) = (client.clone(), path.clone());
                let id =
                    tasks::run(async move { client.create_multipart(&path).await.map_err(|error| explain(&error)) });
                self.id.insert(id?).clone()
            }
        };
        let (room, number) = (room_for(part.len())?, self.count);
        self.count += 1;
        let send = async move {
            let _room = room;
            Ok((number, client.put_part(&path, &id, number, part.into()).await.map_err(|error| explain(&error))?))
        };
        self.sending.spawn_on(send, tasks::handle()?);
        while let Some(part) = self.sending.try_join_next() {
            self.sent.push(joined(part)?);
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>, rest: Vec<u8>) -> Pending<()> {
        self.start_finishing(rest).unwrap_or_else(|error| Box::new(|| Err(error)))
    }
}

impl Drop for Multipart {
    fn drop(&mut self) {
        if let Some(id) = self.id.take() {
            let aborted = abort(self.bucket.clone(), self.path.clone(), id, mem::take(&mut self.sending));
            let _ = tasks::run(aborted.map(Ok));
        }
    }
}

/// If this fails too, the error that led to it is the one to tell. The parts that stay are seen by no reader.
async fn abort(Bucket(client): Bucket, path: Path, id: MultipartId, mut sending: JoinSet<Sent>) {
    sending.shutdown().await;
    let _ = client.abort_multipart(&path, &id).await;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_keep_to_the_limits_of_s3() {
        let sizes = (0..10_000).map(part_size);
        assert!(sizes.clone().all(|size| (5 << 20..=5 << 30).contains(&size)));
        assert!(sizes.sum::<usize>() > 5 << 40);
    }
}
