//! What each protocol's endpoints look like.

/// The protocol that an endpoint looks like, in any letter case.
pub fn infer(endpoint: &str) -> Option<&'static str> {
    let endpoint = endpoint.to_ascii_lowercase();
    let digits = endpoint.trim_start_matches('+').replace(['-', ' '], "");
    let is_address = endpoint.split_once('@').is_some_and(|(user, domain)| {
        !user.is_empty() && domain.contains('.') && !endpoint.contains(' ')
    });
    let signs = [
        ("http", endpoint.starts_with("http:")),
        ("https", endpoint.starts_with("https:")),
        ("sqs", endpoint.contains(":sqs:")),
        ("lambda", endpoint.contains(":lambda:")),
        ("sms", !digits.is_empty() && digits.chars().all(|digit| digit.is_ascii_digit())),
        ("email", is_address),
    ];
    signs.into_iter().find_map(|(protocol, shows)| shows.then_some(protocol))
}

/// As SNS takes it: a number is bare, and a URL's scheme and all of an ARN but the name are in
/// lower case.
pub fn spell(protocol: &str, endpoint: &str) -> String {
    let fields = match protocol {
        "sms" => return endpoint.replace(['-', ' '], ""),
        "http" | "https" => 1,
        "sqs" => 5,
        "lambda" => 6,
        _ => 0,
    };
    let end = endpoint.match_indices(':').take(fields).last().map_or(0, |(index, _)| index);
    endpoint[..end].to_ascii_lowercase() + &endpoint[end..]
}

/// Whether an endpoint, as `spell` gives it, has the protocol's form.
pub fn suits(protocol: &str, endpoint: &str) -> bool {
    let arn: Vec<_> = endpoint.split(':').collect();
    match protocol {
        "http" | "https" => endpoint
            .strip_prefix(&format!("{protocol}://"))
            .is_some_and(|rest| !rest.is_empty() && !rest.contains(char::is_whitespace)),
        "sms" => endpoint.trim_start_matches('+').len() <= 15,
        "sqs" => matches!(arn[..], ["arn", _, "sqs", _, _, name] if !name.is_empty()),
        "lambda" => matches!(arn[..], ["arn", _, "lambda", _, _, "function", _, ..]),
        "application" => {
            matches!(arn[..], ["arn", _, "sns", _, _, name] if name.starts_with("endpoint/"))
        }
        _ => true,
    }
}

/// That form, in words.
pub fn form(protocol: &str) -> &'static str {
    match protocol {
        "http" => "a URL that begins with http://, and has no space",
        "https" => "a URL that begins with https://, and has no space",
        "sms" => "a telephone number of at most 15 digits",
        "sqs" => "a queue's ARN, such as arn:aws:sqs:REGION:ACCOUNT:NAME",
        "lambda" => "a function's ARN, such as arn:aws:lambda:REGION:ACCOUNT:function:NAME",
        "application" => "a device's ARN, such as arn:aws:sns:REGION:ACCOUNT:endpoint/NAME",
        _ => "an address such as ops@example.com",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_endpoint_in_any_case_is_sent_as_sns_takes_it() {
        let cases = [
            ("HTTPS://Example.com/Hook", "https", "https://Example.com/Hook"),
            ("Http://a@b.test/X", "http", "http://a@b.test/X"),
            ("ARN:AWS:SQS:US-EAST-1:1:Jobs", "sqs", "arn:aws:sqs:us-east-1:1:Jobs"),
            (
                "arn:aws:Lambda:r:1:Function:Fn:Live",
                "lambda",
                "arn:aws:lambda:r:1:function:Fn:Live",
            ),
            ("Ops@Example.com", "email", "Ops@Example.com"),
            ("+1 703-555-0100", "sms", "+17035550100"),
        ];
        for (written, protocol, sent) in cases {
            assert_eq!((infer(written), &*spell(protocol, written)), (Some(protocol), sent));
            assert!(suits(protocol, sent), "{sent}");
        }
    }
}
