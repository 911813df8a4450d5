//! What a machine keeps and decides for itself when it uses a hub.

mod cap;
mod copy;
mod enrolment;

pub use cap::Cap;
pub use copy::SessionCopy;
pub use enrolment::Enrolment;
