//! Runs the streams of one HTTP/2 connection on the connection's own task, for as long as that is quick.
//!
//! A task for each stream wakes a second thread, which costs as much as a small matrix does. So a new stream is polled
//! once in place, and gets a task only if it has to wait, or if those before it have used up the turn.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::SeqCst;
use std::task::{Context, Poll, Wake, Waker};
use std::time::{Duration, Instant};

use futures::FutureExt;
use futures::future::BoxFuture;
use futures::task::AtomicWaker;
use parking_lot::Mutex;

/// Past this, the rest of a burst goes to other threads, so that one busy connection can use them all.
const TURN: Duration = Duration::from_micros(200);

/// Those that have not been polled yet.
#[derive(Clone, Default)]
pub struct Streams(Arc<Mutex<Vec<BoxFuture<'static, ()>>>>);

impl<F: Future<Output = ()> + Send + 'static> hyper::rt::Executor<F> for Streams {
    fn execute(&self, stream: F) {
        self.0.lock().push(Box::pin(stream));
    }
}

impl Streams {
    /// Drives the connection that these are the executor of, until it ends.
    pub async fn run_with(&self, mut connection: impl FnMut(&mut Context<'_>) -> Poll<()>) {
        let alarm = Arc::new(Alarm::default());
        let waker = Waker::from(alarm.clone());
        std::future::poll_fn(|task| {
            alarm.task.register(task.waker());
            let began = Instant::now();
            loop {
                alarm.state.store(POLLING, SeqCst);
                if connection(&mut Context::from_waker(&waker)).is_ready() {
                    // They hold a clone of the list that they are in.
                    self.0.lock().clear();
                    return Poll::Ready(());
                }
                let may_go_on = began.elapsed() < TURN;
                self.start_new(began);
                if alarm.state.swap(ASLEEP, SeqCst) == POLLING {
                    return Poll::Pending;
                }
                if !may_go_on {
                    task.waker().wake_by_ref();
                    return Poll::Pending;
                }
            }
        })
        .await
    }

    fn start_new(&self, turn_began: Instant) {
        let new = std::mem::take(&mut *self.0.lock());
        for mut stream in new {
            let is_in_turn = turn_began.elapsed() < TURN;
            // A panic must end its own stream only, as it would on a task.
            if !is_in_turn || AssertUnwindSafe(&mut stream).catch_unwind().now_or_never().is_none() {
                tokio::spawn(stream);
            }
        }
    }
}

const ASLEEP: u8 = 0;
const POLLING: u8 = 1;
const WOKEN: u8 = 2;

/// A stream that replies wakes its connection. tokio would take that, from within the same task, as a yield, and wake
/// another thread. This waker only notes it.
#[derive(Default)]
struct Alarm {
    state: AtomicU8,
    task: AtomicWaker,
}

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        if self.state.swap(WOKEN, SeqCst) == ASLEEP {
            self.task.wake();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::pin::pin;

    use hyper::rt::Executor;
    use tokio::sync::mpsc;

    use super::*;

    #[tokio::test]
    async fn a_stream_that_arrives_as_its_connection_ends_is_dropped() {
        let streams = Streams::default();
        let last_poll = |_: &mut Context<'_>| {
            let own = streams.clone();
            streams.execute(async move { drop(own) });
            Poll::Ready(())
        };
        streams.run_with(last_poll).await;
        assert_eq!(Arc::strong_count(&streams.0), 1);
    }

    #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
    async fn every_reply_reaches_the_connection_whether_streams_are_quick_slow_waiting_or_panic() {
        let (streams, (replies, mut sent)) = (Streams::default(), mpsc::unbounded_channel());
        let connection = async {
            for burst in (0..500).map(|round| round % 7) {
                streams.execute(async { std::panic::resume_unwind(Box::new(())) });
                for (number, reply) in std::iter::repeat_n(replies.clone(), burst).enumerate() {
                    streams.execute(async move {
                        match (burst + number) % 3 {
                            0 => tokio::task::yield_now().await,
                            1 => std::thread::sleep(TURN),
                            _ => {}
                        }
                        reply.send(number).unwrap();
                    });
                }
                let mut numbers = Vec::new();
                while numbers.len() < burst {
                    numbers.extend(sent.recv().await);
                }
                numbers.sort_unstable();
                assert!(numbers.into_iter().eq(0..burst));
            }
        };
        let mut connection = pin!(connection);
        tokio::time::timeout(Duration::from_secs(60), streams.run_with(|task| connection.as_mut().poll(task)))
            .await
            .unwrap();
    }
}
