//! Where long computations run, so that they never hold up small requests.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::LazyLock;

use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::sync::oneshot;

static POOL: LazyLock<ThreadPool> = LazyLock::new(|| {
    let builder = ThreadPoolBuilder::new().thread_name(|number| format!("bulk-{number}"));
    builder.start_handler(|_| lower_priority()).build().expect("threads can be started")
});

/// On Linux a priority belongs to a thread. Elsewhere it would lower the whole process.
fn lower_priority() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::setpriority_process(Some(rustix::thread::gettid()), 10);
}

/// Call it between short pieces of work: whatever its priority, a running thread may keep its core for milliseconds.
pub fn give_way() {
    std::thread::yield_now();
}

pub fn threads() -> usize {
    POOL.current_num_threads()
}

/// Starts `work` on the pool. Work that has not begun when the future is dropped is skipped.
pub fn on_pool<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> impl Future<Output = T> {
    let (done, outcome) = oneshot::channel();
    POOL.spawn_fifo(move || {
        if !done.is_closed() {
            _ = done.send(catch_unwind(AssertUnwindSafe(work)));
        }
    });
    async { outcome.await.expect("the pool runs all work").unwrap_or_else(|panic| resume_unwind(panic)) }
}

/// Runs borrowed work in place. If it `is_long`, this thread's other tasks move to another meanwhile.
pub fn blocking<T>(is_long: bool, work: impl FnOnce() -> T) -> T {
    let can_move = || Handle::try_current().is_ok_and(|runtime| runtime.runtime_flavor() == RuntimeFlavor::MultiThread);
    if is_long && can_move() { tokio::task::block_in_place(work) } else { work() }
}
