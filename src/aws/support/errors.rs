//! Sorts AWS's errors by what to do about them.

use std::error::Error;
use std::time::Duration;

use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;

use mudeck_engine::{Fault, Result};
use mudeck_model::text::root_cause;

/// A code, and words that the message holds.
type Signs = &'static [(&'static str, &'static str)];

const THROTTLED: Signs = &[
    ("RequestLimitExceeded", ""),
    ("TooManyRequestsException", ""),
    ("SlowDown", ""),
    ("PriorRequestNotComplete", ""),
    ("ProvisionedThroughputExceededException", ""),
    ("LimitExceededException", "simultaneously"),
    ("SnapshotCreationPerVolumeRateExceeded", ""),
];

const EXPIRED: Signs = &[
    ("ExpiredToken", ""),
    ("ExpiredTokenException", ""),
    ("RequestExpired", ""),
    ("InvalidClientTokenId", ""),
    ("InvalidAccessKeyId", ""),
    ("UnrecognizedClientException", ""),
    ("AuthFailure", "validate the provided access credentials"),
];

const BUSY: Signs = &[
    ("InsufficientInstanceCapacity", ""),
    ("IncorrectInstanceState", ""),
    ("IncorrectState", ""),
    ("QueueDeletedRecently", ""),
    ("AWS.SimpleQueueService.QueueDeletedRecently", ""),
    ("ConcurrentModification", ""),
    ("ConcurrentAccess", ""),
    ("OperationAborted", ""),
    ("OperationAbortedException", ""),
    ("ResourceConflictException", "in progress"),
    ("ResourceConflictException", "following state"),
    ("TargetGroupAssociationLimit", ""),
    ("ValidationException", "still being deleted"),
    ("ValidationException", "is in progress"),
];

/// What a service says of something that was made a moment ago. Any "not found" counts too.
const NOT_YET_VISIBLE: Signs = &[
    ("InvalidParameterValue", "Invalid IAM Instance Profile"),
    ("InvalidParameterValue", "has no associated IAM Roles"),
    ("InvalidParameterException", "route"),
    ("ValidationException", "Resource Access Policy specified for the CloudWatch Logs"),
    ("ValidationException", "enable a service-linked role"),
    ("ValidationException", "passed role"),
    ("ValidationException", "Authentication error"),
    ("ValidationException", "must be authorised to describe"),
    ("InvalidTypeException", "Error setting policy"),
    ("MalformedPolicyDocument", "Invalid principal in policy"),
    ("InvalidAttributeValue", "Invalid value for the parameter Policy"),
    ("InvalidParameterValue", "Dead letter target does not exist"),
    ("InvalidParameter", "Unable to assume given IAM role"),
    ("InvalidParameterValueException", "cannot be assumed by Lambda"),
    ("InvalidParameterValueException", "execution role does not have permissions"),
    ("InvalidParameterValueException", "ensure the role can perform"),
    ("InvalidParameterValueException", "invalid for CreateGrant"),
    ("MalformedPolicy", "Invalid principal"),
    ("AccessDenied", "BlockPublic"),
    ("AccessControlListNotSupported", ""),
    ("InvalidArgument", "Unable to validate the following destination"),
    ("InvalidConfigurationRequest", "Access Denied for bucket"),
    ("ValidationError", "Access Denied for bucket"),
    ("AccessDenied", "does not have permission to invoke"),
    ("InvalidTarget", ""),
    ("InvalidVPCId", ""),
    ("InvalidCloudWatchLogsRoleArnException", "Access denied"),
    ("InvalidCloudWatchLogsLogGroupArnException", "Access denied"),
];

pub fn classify<E: ProvideErrorMetadata + Error + 'static>(
    action: &str,
    error: &SdkError<E, HttpResponse>,
) -> Fault {
    match error {
        SdkError::ServiceError(reply) => {
            let (code, message) =
                (reply.err().code().unwrap_or_default(), reply.err().message().unwrap_or_default());
            classify_reply(action, reply.raw().status().as_u16(), code, message)
        }
        SdkError::ConstructionFailure(_) => Fault::Refused {
            code: String::new(),
            message: format!("{action}: {}", root_cause(error)),
        },
        _ => Fault::Uncertain(format!("{action}: no reply from AWS: {}", root_cause(error))),
    }
}

pub fn classify_reply(action: &str, status: u16, code: &str, said: &str) -> Fault {
    let shows =
        |signs: Signs| signs.iter().any(|(sign, words)| *sign == code && said.contains(words));
    let said = said
        .split(" Encoded authorization failure message")
        .next()
        .unwrap_or(said)
        .trim()
        .trim_end_matches('.');
    let message = if code.is_empty() {
        format!("{action}: HTTP status {status}")
    } else {
        format!("{action}: {code}: {said}")
    };
    let code = code.to_owned();
    if code.contains("Throttl") || status == 429 || shows(THROTTLED) {
        Fault::Throttled(message)
    } else if shows(EXPIRED) {
        Fault::Expired(message)
    } else if shows(BUSY) {
        Fault::Busy(message)
    } else if !(300..500).contains(&status) {
        Fault::Uncertain(message)
    } else if is_not_found(&code) || shows(NOT_YET_VISIBLE) {
        Fault::NotYetVisible { code, message }
    } else if code.starts_with("AccessDenied")
        || code == "UnauthorizedOperation"
        || code == "AuthorizationError"
    {
        Fault::Refused {
            code,
            message: format!(
                "{action} is denied: {said}; `mudeck policy BASKET` prints the permissions needed"
            ),
        }
    } else {
        Fault::Refused { code, message }
    }
}

fn is_not_found(code: &str) -> bool {
    ["NotFound", "NoSuch", "DoesNotExist", "NonExistent", "NotAttached"]
        .iter()
        .any(|words| code.contains(words))
}

impl From<aws_smithy_types::error::operation::BuildError> for Fault {
    fn from(error: aws_smithy_types::error::operation::BuildError) -> Self {
        Self::Failed(format!("the request is incomplete: {error}"))
    }
}

/// For errors that are answers.
pub trait Tolerate<T> {
    fn found(self) -> Result<Option<T>>;
    fn unless(self, code: &str) -> Result<Option<T>>;
    /// For a delete: the code means that something is in the way, and may go by itself.
    fn blocked(self, code: &str, by: &str, timeout: Duration) -> Result<T>;
}

impl<T> Tolerate<T> for Result<T> {
    fn found(self) -> Result<Option<T>> {
        self.map(Some)
            .or_else(|fault| if is_not_found(fault.code()) { Ok(None) } else { Err(fault) })
    }

    fn unless(self, code: &str) -> Result<Option<T>> {
        self.map(Some).or_else(|fault| if fault.code() == code { Ok(None) } else { Err(fault) })
    }

    fn blocked(self, code: &str, by: &str, timeout: Duration) -> Result<T> {
        self.unless(code)?.ok_or_else(|| Fault::Blocked { by: by.to_owned(), timeout })
    }
}
