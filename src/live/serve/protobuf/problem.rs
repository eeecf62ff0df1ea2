//! Why a body cannot be decoded.

use crate::live::serve::response::Status;
use crate::object::density::TOO_DENSE;

pub(in crate::live::serve) enum Problem {
    Malformed(String),
    UnknownKind(String),
    TooDense,
}

pub(super) type Result<T> = std::result::Result<T, Problem>;

pub(super) fn malformed(why: impl ToString) -> Problem {
    Problem::Malformed(why.to_string())
}

impl From<Problem> for Status {
    fn from(problem: Problem) -> Self {
        match problem {
            Problem::Malformed(why) => Self::bad_request(format!("the protobuf body cannot be read: {why}")),
            Problem::UnknownKind(kind) => {
                let message = format!("only built-in kinds can be sent as protobuf; send {kind:?} as JSON");
                Self::new(415, "UnsupportedMediaType", message)
            }
            Problem::TooDense => Self::new(413, "RequestEntityTooLarge", format!("the body {TOO_DENSE}")),
        }
    }
}
