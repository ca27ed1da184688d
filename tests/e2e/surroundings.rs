//! What is said when the fault is around mudeck: in the SDK's files, or in an endpoint.

use std::net::TcpListener;

use crate::support::*;

const BASKET: &str = "appname: trial\nlogs: [{name: app}]";

#[test]
fn a_file_that_the_sdk_cannot_parse_is_named_with_its_line_and_never_quoted() {
    for (file, content, line, reason) in [
        ("config", "[default]\n  region = eu-west-1\n", 2, "found continuation"),
        ("config", "[default] hunter2\nregion = eu-west-1\n", 1, "must end with ']'"),
        ("credentials", "[default]\n\naws_secret_access_key hunter2\n", 3, "Expected an '='"),
    ] {
        let mut operator = Operator::new();
        operator.variables.remove("AWS_REGION");
        operator.write(&format!(".aws/{file}"), content);
        operator.write("basket.yaml", BASKET);
        let place = format!(".aws/{file} on line {line}: ");
        for (command, status) in
            [("plan basket.yaml", 2), ("plan basket.yaml -r eu-west-1 --profile default", 1)]
        {
            let said = operator.run(command).exits(status);
            let error = said.errors.lines().find(|line| line.contains("error: ")).unwrap();
            assert!(error.contains(&place) && error.contains(reason), "{said:?}");
            assert!(!said.errors.contains("hunter2"));
        }
        operator.ok("check basket.yaml").says("warning: ").says(&place);
    }
}

#[test]
fn an_endpoint_that_never_answers_is_reported_while_it_is_still_awaited() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut operator = Operator::new();
    operator.set("AWS_ENDPOINT_URL", format!("http://{}", silent.local_addr().unwrap()));
    operator.write("basket.yaml", BASKET);
    let role = "[profile base]\naws_access_key_id = a\naws_secret_access_key = b\n\
                [profile role]\nsource_profile = base\nrole_arn = arn:aws:iam::123456789012:role/r";
    let endpoint = format!("endpoint_url = {}", operator.variables["AWS_ENDPOINT_URL"]);
    operator.write(".aws/config", format!("{role}\n{endpoint}\n"));
    let commands = [
        ("deploy basket.yaml --yes", "sts:GetCallerIdentity"),
        ("adopt", "sts:GetCallerIdentity"),
        ("doctor", "sts:GetCallerIdentity"),
        ("doctor --profile role", "the source of the AWS credentials"),
    ];
    each_of(&commands, commands.len(), |(command, source)| {
        let errors = operator.path(&command.replace(' ', "_"));
        let line = format!("exec \"$MUDECK\" {command} 2> '{}'", errors.display());
        let mut child = operator.shell(&line).spawn().unwrap();
        let said = || std::fs::read_to_string(&errors).unwrap_or_default();
        let is_told = eventually(|| said().contains(&format!("waiting for {source}")));
        let is_waiting = child.try_wait().unwrap().is_none();
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(is_told && is_waiting, "{}", said());
    });
}
