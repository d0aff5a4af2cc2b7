//! An answer as the messages of `GetMatrix`.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures::{Stream, StreamExt};
use hexmatrix_key::{Options, Snap};
use hexmatrix_proto::GetMatrixResponse;
use hexmatrix_proto::get_matrix_response::Event as Wire;
use hexmatrix_resolve::{Answer, End, Event};
use tonic::Status;

use super::encode;
use crate::status;

pub struct Messages {
    answer: Answer,
    options: Options,
    /// One event brings many snaps, and each is a message of its own.
    snaps: std::vec::IntoIter<(End, Snap)>,
    is_first: bool,
}

impl Messages {
    pub fn new(answer: Answer, options: Options) -> Self {
        Self { answer, options, snaps: Default::default(), is_first: true }
    }
}

impl Stream for Messages {
    type Item = Result<GetMatrixResponse, Status>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let event = loop {
            if let Some((end, snap)) = self.snaps.next() {
                break Wire::Snapped(encode::snapped(end, snap));
            }
            match ready!(self.answer.poll_next_unpin(context)) {
                Some(Ok(Event::Snapped(snaps))) => self.snaps = snaps.into_iter(),
                Some(Ok(Event::Block(block))) => break Wire::Block(encode::block(block)),
                Some(Ok(Event::Problem(problem))) => break Wire::Problem(encode::problem(problem)),
                Some(Ok(Event::Summary(summary))) => {
                    break Wire::Summary(encode::summary(summary, &self.answer, self.options));
                }
                Some(Err(error)) => return Poll::Ready(Some(Err(status::of(error)))),
                None => return Poll::Ready(None),
            }
        };
        let is_first = std::mem::take(&mut self.is_first);
        let graph_version = if is_first { self.answer.version().to_string() } else { String::new() };
        Poll::Ready(Some(Ok(GetMatrixResponse { event: Some(event), graph_version })))
    }
}
