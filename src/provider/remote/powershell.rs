//! Running a script on a Windows server, whichever shell its SSH server starts.

use base64::prelude::{BASE64_STANDARD, Engine};

/// Without this, PowerShell reports errors and progress as XML.
const BEFORE: &str = "$ErrorActionPreference = 'Stop'; $ProgressPreference = 'SilentlyContinue'";
const ON_ERROR: &str = "[Console]::Error.WriteLine($_.Exception.Message); exit 1";
/// What PowerShell may still print ahead of an error.
pub const XML_NOTICE: &str = "#< CLIXML";

/// Encoded, the script means the same to `cmd` and to PowerShell. `cmd` takes 8,191 characters,
/// which leaves a script about 2,800. Values go to it on standard input.
pub fn command(script: &str) -> String {
    let whole = format!("{BEFORE}\ntry {{\n{script}\n}} catch {{ {ON_ERROR} }}\nexit 0");
    let utf16: Vec<u8> = whole.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let command = format!(
        "powershell -NoProfile -NonInteractive -OutputFormat Text -EncodedCommand {}",
        BASE64_STANDARD.encode(utf16)
    );
    debug_assert!(command.len() < 8191);
    command
}

/// A script's input. Windows reads text in a code page that varies, and Base64 is the same in all.
pub fn input(bytes: &[u8]) -> String {
    BASE64_STANDARD.encode(bytes)
}
