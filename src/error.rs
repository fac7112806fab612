use std::any::Any;
use std::fmt;
use std::rc::Rc;

pub type Result<T, E = Error> = std::result::Result<T, E>;

macro_rules! codes {
    ($($(#[$doc:meta])* $variant:ident = $text:literal,)*) => {
        /// What went wrong, in a form that programs can rely on.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Code { $($(#[$doc])* $variant,)* }

        impl Code {
            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }
        }
    };
}

codes! {
    InvalidGraph = "INVALID_GRAPH",
    UnreachableNode = "UNREACHABLE_NODE",
    InvalidUpdate = "INVALID_UPDATE",
    ConcurrentUpdate = "INVALID_CONCURRENT_GRAPH_UPDATE",
    InvalidArgument = "INVALID_ARGUMENT",
    EmptyInput = "EMPTY_INPUT",
    RecursionLimit = "GRAPH_RECURSION_LIMIT",
    MissingCheckpointer = "MISSING_CHECKPOINTER",
    /// A node, router or reducer failed.
    Node = "NODE_FAILED",
    /// Several tasks failed at once. The detail is a `Vec<Error>`.
    Several = "SEVERAL_NODES_FAILED",
    /// A task stopped to wait for an answer. Pass it on with `?`.
    Paused = "PAUSED",
    /// A subgraph handed control to its parent. It is neither retried nor recorded.
    ParentCommand = "PARENT_COMMAND",
    Aborted = "ABORTED",
    /// The thread is waiting at a node that the graph no longer has.
    UnknownNode = "UNKNOWN_NODE",
    UnknownCheckpoint = "UNKNOWN_CHECKPOINT",
    /// No question that is open has the id of the answer.
    StaleAnswer = "STALE_ANSWER",
    Unstorable = "UNSTORABLE_VALUE",
    ThreadBusy = "THREAD_BUSY",
    /// Another writer took the thread over, or it was deleted.
    ThreadLost = "THREAD_LOST",
    ThreadExists = "THREAD_EXISTS",
    UnknownThread = "UNKNOWN_THREAD",
    Damaged = "DAMAGED_RECORD",
    NewerFormat = "NEWER_FORMAT",
    InvalidArchive = "INVALID_ARCHIVE",
    StorageFull = "STORAGE_FULL",
    StorageDenied = "STORAGE_DENIED",
    /// Storage could not be reached. A write that ends so may or may not have been applied.
    StorageUnavailable = "STORAGE_UNAVAILABLE",
    ModelUnreachable = "MODEL_UNREACHABLE",
    ModelCors = "MODEL_CORS",
    ModelWrongUrl = "MODEL_WRONG_URL",
    ModelAuth = "MODEL_AUTH",
    ModelNotFound = "MODEL_NOT_FOUND",
    ModelBadRequest = "MODEL_BAD_REQUEST",
    ModelContextLength = "MODEL_CONTEXT_LENGTH",
    ModelQuota = "MODEL_QUOTA",
    ModelRateLimit = "MODEL_RATE_LIMIT",
    ModelOverloaded = "MODEL_OVERLOADED",
    ModelServer = "MODEL_SERVER",
    ModelTruncated = "MODEL_TRUNCATED",
    ModelInvalidOutput = "MODEL_INVALID_OUTPUT",
}

/// A code, a message that says what to do, and any detail that its source attached.
#[derive(Clone)]
pub struct Error(Rc<Parts>);

struct Parts {
    code: Code,
    name: Option<String>,
    message: String,
    detail: Option<Rc<dyn Any>>,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self::from_parts(code, None, message.into(), None)
    }

    /// A failure of the caller's own code.
    pub fn node(message: impl Into<String>) -> Self {
        Self::new(Code::Node, message)
    }

    pub fn with_detail(self, detail: impl Any) -> Self {
        let Parts { code, name, message, .. } = &*self.0;
        Self::from_parts(*code, name.clone(), message.clone(), Some(Rc::new(detail)))
    }

    /// Sets the name under which a task's failure is recorded, in place of the code.
    pub fn with_name(self, name: String) -> Self {
        let Parts { code, message, detail, .. } = &*self.0;
        Self::from_parts(*code, Some(name), message.clone(), detail.clone())
    }

    fn from_parts(code: Code, name: Option<String>, message: String, detail: Option<Rc<dyn Any>>) -> Self {
        Self(Rc::new(Parts { code, name, message, detail }))
    }

    pub fn code(&self) -> Code {
        self.0.code
    }

    pub fn name(&self) -> &str {
        self.0.name.as_deref().unwrap_or(self.0.code.as_str())
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    pub fn detail<T: Any>(&self) -> Option<&T> {
        self.0.detail.as_ref()?.downcast_ref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {self}", self.code().as_str())
    }
}

impl std::error::Error for Error {}

/// `fail!(Code, "format", ...)` makes an [`Error`].
macro_rules! fail {
    ($code:ident, $($message:tt)*) => {
        $crate::Error::new($crate::Code::$code, format!($($message)*))
    };
}
pub(crate) use fail;
