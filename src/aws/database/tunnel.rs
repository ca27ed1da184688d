//! Where a tunnel to a database leads, and the line that starts its client.

use mudeck_model::{Quoting, Record};
use mudeck_provider::{Client, Endpoint};

use super::engine::Dialect;
use super::life;
use crate::support::datastore::{self, ENGINE};

/// A tunnel is for the engine's own client, which asks for the password.
pub fn endpoint(record: &Record) -> Option<Endpoint> {
    let text = |output| record.outputs.text(output).unwrap_or_default();
    let (user, database) = (text(life::USERNAME), text(life::DB_NAME));
    datastore::endpoint(record, client(text(ENGINE), user, database), format!("/{database}"))
}

fn client(engine: &str, user: &str, database: &str) -> Client {
    let [quoted_user, quoted_database] = [user, database].map(shell_word);
    let (scheme, command) = match Dialect::of(engine) {
        Dialect::Postgres => {
            let first = if database.is_empty() { "postgres" } else { &quoted_database };
            ("postgresql", format!("psql -h 127.0.0.1 -U {quoted_user} -d {first} -p {{port}}"))
        }
        Dialect::MySql => {
            let first =
                if database.is_empty() { String::new() } else { format!(" -D {quoted_database}") };
            ("mysql", format!("mysql -h 127.0.0.1 -u {quoted_user} -p{first} -P {{port}}"))
        }
        Dialect::Oracle => {
            ("oracle", format!("sqlplus {quoted_user}@127.0.0.1:{{port}}/{quoted_database}"))
        }
        Dialect::SqlServer => {
            ("sqlserver", format!("sqlcmd -U {quoted_user} -S 127.0.0.1,{{port}}"))
        }
    };
    Client { scheme: format!("{scheme}://"), command }
}

fn shell_word(text: &str) -> String {
    let is_plain = text.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    if is_plain { text.to_owned() } else { Quoting::Shell.apply(text) }
}

#[cfg(test)]
mod tests {
    use super::client;

    #[test]
    fn each_engine_has_its_clients_line_and_a_name_stays_one_word() {
        for (engine, database, line) in [
            ("aurora-postgresql", "", "psql -h 127.0.0.1 -U dbadmin -d postgres -p {port}"),
            ("mysql", "shop", "mysql -h 127.0.0.1 -u dbadmin -p -D shop -P {port}"),
            ("mariadb", "", "mysql -h 127.0.0.1 -u dbadmin -p -P {port}"),
            ("aurora-mysql", "a;b", "mysql -h 127.0.0.1 -u dbadmin -p -D 'a;b' -P {port}"),
            ("oracle-se2", "ORCL", "sqlplus dbadmin@127.0.0.1:{port}/ORCL"),
            ("sqlserver-ex", "", "sqlcmd -U dbadmin -S 127.0.0.1,{port}"),
        ] {
            assert_eq!(client(engine, "dbadmin", database).command, line);
        }
    }
}
