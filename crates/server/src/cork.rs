//! A socket that holds back small writes until its connection has nothing more to say.
//!
//! h2 flushes after every frame of over 256 bytes, so a small reply would take two system calls and wake its reader
//! twice, and a large one a call for each 16 KiB.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

/// Copying more than this would cost more than the system call that it saves.
const MOST_HELD_BYTES: usize = 128 << 10;

/// Clones are the same socket. Flushing does nothing: the owner must call [`poll_release`](Self::poll_release).
pub struct Corked<S>(Arc<Mutex<Held<S>>>);

struct Held<S> {
    socket: S,
    bytes: Vec<u8>,
    sent: usize,
}

impl<S> Clone for Corked<S> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<S: AsyncWrite + Unpin> Corked<S> {
    pub fn new(socket: S) -> Self {
        Self(Arc::new(Mutex::new(Held { socket, bytes: Vec::new(), sent: 0 })))
    }

    pub fn poll_release(&self, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        let Held { socket, bytes, sent } = &mut *self.0.lock();
        while *sent < bytes.len() {
            match ready!(Pin::new(&mut *socket).poll_write(context, &bytes[*sent..]))? {
                0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                count => *sent += count,
            }
        }
        // An idle connection keeps no buffer.
        (*bytes, *sent) = (Vec::new(), 0);
        Pin::new(socket).poll_flush(context)
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for Corked<S> {
    fn poll_read(self: Pin<&mut Self>, context: &mut Context<'_>, into: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0.lock().socket).poll_read(context, into)
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Corked<S> {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let count: usize = slices.iter().map(|slice| slice.len()).sum();
        if self.0.lock().bytes.len() + count > MOST_HELD_BYTES {
            ready!(self.poll_release(context))?;
        }
        let Held { socket, bytes, .. } = &mut *self.0.lock();
        if count > MOST_HELD_BYTES {
            return Pin::new(socket).poll_write_vectored(context, slices);
        }
        // Room for the trailers too.
        bytes.reserve(count + 256);
        slices.iter().for_each(|slice| bytes.extend_from_slice(slice));
        Poll::Ready(Ok(count))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        ready!(self.poll_release(context))?;
        Pin::new(&mut self.0.lock().socket).poll_shutdown(context)
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    use super::*;

    #[tokio::test]
    async fn writes_of_any_size_arrive_whole_and_in_order_at_a_slow_reader() {
        let (mut random, (near, mut far)) = (fastrand::Rng::with_seed(1), tokio::io::duplex(5000));
        let text: Vec<u8> = std::iter::repeat_with(|| random.u8(..)).take(3_000_000).collect();
        let write = async {
            let (mut socket, mut rest) = (Corked::new(near), &text[..]);
            while !rest.is_empty() {
                let most = random.choice([10, 20_000, 2 * MOST_HELD_BYTES]).unwrap();
                socket
                    .write_all(rest.split_off(..random.usize(..most).min(rest.len() - 1) + 1).unwrap())
                    .await
                    .unwrap();
                // A release that is begun and not finished.
                std::future::poll_fn(|context| Poll::Ready(random.bool().then(|| socket.poll_release(context)))).await;
            }
            socket.shutdown().await.unwrap();
        };
        let mut arrived = Vec::new();
        tokio::join!(write, far.read_to_end(&mut arrived)).1.unwrap();
        assert!(arrived == text);
    }
}
