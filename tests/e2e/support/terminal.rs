//! mudeck in a pseudo-terminal, with an emulator of the screen.

use std::io::{Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;

use parking_lot::Mutex;
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};

use super::operator::MUDECK;
use super::{Operator, eventually};

struct Display {
    screen: vt100::Parser,
    bytes: Vec<u8>,
}

pub struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    line: Option<(Box<dyn MasterPty + Send>, Box<dyn Write + Send>)>,
    display: Arc<Mutex<Display>>,
    reading: JoinHandle<()>,
    is_hung_up: Arc<AtomicBool>,
}

impl Terminal {
    pub fn open(operator: &Operator, arguments: &str) -> Self {
        Self::open_as(operator, arguments, true)
    }

    /// At 80 columns by 24 rows.
    pub fn open_small(operator: &Operator, arguments: &str) -> Self {
        Self::start(operator, arguments, true, (80, 24))
    }

    /// Only a controlling terminal sends SIGHUP when it closes.
    pub fn open_as(operator: &Operator, arguments: &str, is_controlling: bool) -> Self {
        Self::start(operator, arguments, is_controlling, (160, 48))
    }

    fn start(operator: &Operator, arguments: &str, is_controlling: bool, size: (u16, u16)) -> Self {
        let (cols, rows) = size;
        let pair = portable_pty::native_pty_system()
            .openpty(PtySize { rows, cols, ..PtySize::default() })
            .unwrap();
        let mut command = CommandBuilder::new(MUDECK);
        command.args(arguments.split_whitespace());
        command.cwd(operator.path(""));
        command.env_clear();
        command.set_controlling_tty(is_controlling);
        operator.variables.iter().for_each(|(name, value)| command.env(name, value));
        let child = pair.slave.spawn_command(command).unwrap();
        let display = Arc::new(Mutex::new(Display {
            screen: vt100::Parser::new(rows, cols, 0),
            bytes: Vec::new(),
        }));
        let is_hung_up = Arc::new(AtomicBool::new(false));
        let (mut reader, shown, is_over) =
            (pair.master.try_clone_reader().unwrap(), display.clone(), is_hung_up.clone());
        let reading = std::thread::spawn(move || {
            let mut chunk = [0; 8192];
            while let (Ok(length @ 1..), false) =
                (reader.read(&mut chunk), is_over.load(Ordering::SeqCst))
            {
                let mut display = shown.lock();
                display.screen.process(&chunk[..length]);
                display.bytes.extend(&chunk[..length]);
            }
        });
        let writer = pair.master.take_writer().unwrap();
        Self { child, line: Some((pair.master, writer)), display, reading, is_hung_up }
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.line.as_mut().unwrap().1.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn screen(&self) -> String {
        self.display.lock().screen.screen().rows(0, 160).collect::<Vec<_>>().join("\n")
    }

    /// All that mudeck has written.
    pub fn bytes(&self) -> String {
        String::from_utf8_lossy(&self.display.lock().bytes).into_owned()
    }

    #[track_caller]
    pub fn shows(&mut self, words: &str) -> &mut Self {
        assert!(
            eventually(|| self.screen().contains(words)),
            "no `{words}` on:\n{}",
            self.screen()
        );
        self
    }

    #[track_caller]
    pub fn drops(&mut self, words: &str) -> &mut Self {
        assert!(
            eventually(|| !self.screen().contains(words)),
            "still `{words}` on:\n{}",
            self.screen()
        );
        self
    }

    /// For a moment after a dialog closes, what is typed is ignored.
    #[track_caller]
    pub fn closes(&mut self, words: &str) -> &mut Self {
        self.drops(words);
        std::thread::sleep(std::time::Duration::from_millis(100));
        self
    }

    pub fn resize(&mut self, cols: u16, rows: u16) {
        self.line.as_ref().unwrap().0.resize(PtySize { rows, cols, ..PtySize::default() }).unwrap();
    }

    /// As when an SSH connection drops.
    pub fn hang_up(&mut self) {
        self.is_hung_up.store(true, Ordering::SeqCst);
        // The frame that a key causes wakes the reader, which holds the line open too.
        self.press("t");
        self.line = None;
    }

    pub fn pid(&self) -> nix::unistd::Pid {
        nix::unistd::Pid::from_raw(self.child.process_id().unwrap().try_into().unwrap())
    }

    /// Returns once all that mudeck wrote is on the screen.
    #[track_caller]
    pub fn exit_status(&mut self) -> u32 {
        assert!(
            eventually(|| self.child.try_wait().unwrap().is_some()),
            "still running:\n{}",
            self.screen()
        );
        assert!(
            eventually(|| self.reading.is_finished()),
            "the terminal is still held open:\n{}",
            self.screen()
        );
        self.child.wait().unwrap().exit_code()
    }

    /// Whether the shell would get back the terminal that it gave.
    pub fn is_restored(&self) -> bool {
        let is_cooked = self
            .line
            .as_ref()
            .unwrap()
            .0
            .get_termios()
            .is_some_and(|modes| format!("{:?}", modes.local_flags).contains("ICANON"));
        let display = self.display.lock();
        let screen = display.screen.screen();
        is_cooked
            && !screen.alternate_screen()
            && !screen.hide_cursor()
            && screen.mouse_protocol_mode() == vt100::MouseProtocolMode::None
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if self.child.try_wait().is_ok_and(|status| status.is_none()) {
            self.child.kill().ok();
        }
    }
}
