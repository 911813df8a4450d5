//! The engine's queues of jobs, and the rejections that nothing has handled.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::task::{self, Poll, Waker};

use boa_engine::builtins::promise::{OperationType, Promise};
use boa_engine::context::HostHooks;
use boa_engine::job::{Job, JobExecutor, NativeAsyncJob};
use boa_engine::{Context, JsObject, JsResult};

use crate::zone;

#[derive(Default)]
pub struct Jobs {
    microtasks: RefCell<VecDeque<Job>>,
    /// Kept apart, so that `require` can load an ES module without running anyone's microtasks.
    loads: RefCell<VecDeque<NativeAsyncJob>>,
    rejections: RefCell<Vec<JsObject<Promise>>>,
}

impl Jobs {
    pub fn of(context: &Context) -> Rc<Self> {
        context.downcast_job_executor().expect("the context was built with these jobs")
    }

    /// Loads every module that has been asked for, and all that those import.
    pub fn run_loads(&self, context: &mut Context) -> JsResult<()> {
        let context = RefCell::new(context);
        while let Some(job) = pop(&self.loads) {
            let mut future = job.call(&context);
            // Loading blocks, so a job that is not ready has only yielded.
            loop {
                if let Poll::Ready(outcome) =
                    std::pin::Pin::new(&mut future).poll(&mut task::Context::from_waker(Waker::noop()))
                {
                    outcome?;
                    break;
                }
            }
        }
        Ok(())
    }

    pub fn mark_handled(&self, promise: &JsObject<Promise>) {
        self.rejections.borrow_mut().retain(|other| !JsObject::equals(other, promise));
    }

    pub fn take_rejections(&self) -> Vec<JsObject<Promise>> {
        self.rejections.take()
    }
}

/// Ends the borrow before the job runs, since a job queues others.
fn pop<T>(queue: &RefCell<VecDeque<T>>) -> Option<T> {
    queue.borrow_mut().pop_front()
}

impl JobExecutor for Jobs {
    fn enqueue_job(self: Rc<Self>, job: Job, _: &mut Context) {
        match job {
            Job::AsyncJob(job) => self.loads.borrow_mut().push_back(job),
            job => self.microtasks.borrow_mut().push_back(job),
        }
    }

    fn run_jobs(self: Rc<Self>, context: &mut Context) -> JsResult<()> {
        loop {
            self.run_loads(context)?;
            match pop(&self.microtasks) {
                Some(Job::PromiseJob(job)) => job.call(context)?,
                Some(Job::GenericJob(job)) => job.call(context)?,
                // Finalisers need never run, and timers are the event loop's.
                Some(_) => continue,
                None => break,
            };
        }
        context.clear_kept_objects();
        Ok(())
    }
}

impl HostHooks for Jobs {
    fn local_timezone_offset_seconds(&self, unix_time_seconds: i64) -> i32 {
        zone::offset(&zone::local(), unix_time_seconds)
    }

    fn promise_rejection_tracker(&self, promise: &JsObject<Promise>, operation: OperationType, _: &mut Context) {
        match operation {
            OperationType::Reject => self.rejections.borrow_mut().push(promise.clone()),
            OperationType::Handle => self.mark_handled(promise),
        }
    }
}
