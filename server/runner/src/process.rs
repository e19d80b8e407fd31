//! The worker's process, and the socket on which it takes orders: JSON lines, some with descriptors.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::RunnerError;
use crate::sandbox::{policy, sandbox};

/// `-I` hides the user's site-packages, which is where `pip install --user` puts askdf or pandas.
const BOOTSTRAP: &str = "\
import importlib.util, site
if not all(map(importlib.util.find_spec, ('askdf', 'pandas', 'pyarrow'))):
    site.addsitedir(site.getusersitepackages())
from askdf._worker.serve import main
main()";

const ENVIRONMENT: [(&str, &str); 7] = [
    // A process with threads can't be forked safely.
    ("OPENBLAS_NUM_THREADS", "1"),
    ("OMP_NUM_THREADS", "1"),
    ("MKL_NUM_THREADS", "1"),
    ("JE_ARROW_MALLOC_CONF", "background_thread:false"),
    // Other allocators reserve address space in advance, which the memory limit would count.
    ("ARROW_DEFAULT_MEMORY_POOL", "system"),
    ("MALLOC_ARENA_MAX", "1"),
    // A fresh fork faults in every page that it uses. Huge pages, and keeping freed blocks, make that cheap.
    (
        "GLIBC_TUNABLES",
        "glibc.malloc.hugetlb=1:glibc.malloc.mmap_threshold=0x2000000:glibc.malloc.trim_threshold=0x8000000",
    ),
];

/// How long the worker may take over its own work, such as importing pandas from a cold disk.
pub(crate) const PATIENCE: Duration = Duration::from_secs(300);

pub(crate) struct Process {
    child: Child,
    orders: BufReader<UnixStream>,
    errors: File,
    /// None until the worker has its policy; then why it runs unconfined, if it does.
    confinement: Option<Result<(), String>>,
}

impl Process {
    pub fn start(python: &Path) -> Result<Process, RunnerError> {
        let (ours, theirs) = UnixStream::pair()?;
        let errors = memory_file()?;
        let child = Command::new(python)
            .args(["-I", "-X", "utf8", "-c", BOOTSTRAP, "askdf-worker"])
            .env_clear()
            .envs(ENVIRONMENT)
            .envs(std::env::var_os("LD_LIBRARY_PATH").map(|folders| ("LD_LIBRARY_PATH", folders)))
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(errors.try_clone()?)
            // Ctrl-C in a terminal is for the server, and one signal to the group ends the forks too.
            .process_group(0)
            .spawn()
            .map_err(|source| RunnerError::Start { python: python.to_owned(), source })?;
        Ok(Process { child, orders: BufReader::new(ours), errors, confinement: None })
    }

    /// Sends the policy, once, for the folders in which the worker says that its Python lives.
    pub fn confine(&mut self, cancel: &AtomicBool) -> Result<Result<(), String>, RunnerError> {
        if let Some(confinement) = &self.confinement {
            return Ok(confinement.clone());
        }
        let readable: Vec<PathBuf> = self.receive(cancel)?;
        let policy = sandbox().and_then(|_| policy(&readable));
        if let Ok(policy) = &policy {
            let descriptors: Vec<_> = policy.descriptor.iter().map(AsFd::as_fd).collect();
            self.send(json!({ "do": "confine", "rules": policy.rules }), &descriptors)?;
        }
        Ok(self.confinement.insert(policy.map(drop)).clone())
    }

    pub fn send(&mut self, order: Value, descriptors: &[BorrowedFd]) -> Result<(), RunnerError> {
        let mut socket = self.orders.get_ref();
        send_descriptors(socket, descriptors)
            .and_then(|()| socket.write_all(format!("{order}\n").as_bytes()))
            .map_err(|_| self.stopped())
    }

    pub fn receive<T: DeserializeOwned>(&mut self, cancel: &AtomicBool) -> Result<T, RunnerError> {
        if wait([Some(self.orders.get_ref().as_fd())], Instant::now() + PATIENCE, cancel)?.is_none() {
            return Err(self.stopped());
        }
        let mut line = String::new();
        let reply = self.orders.read_line(&mut line).ok().and_then(|_| serde_json::from_str(&line).ok());
        reply.ok_or_else(|| self.stopped())
    }

    /// The error for a worker that no longer answers, with its last words.
    pub fn stopped(&mut self) -> RunnerError {
        let mut text = Vec::new();
        let _ = self.errors.rewind().and_then(|()| self.errors.read_to_end(&mut text));
        let text = String::from_utf8_lossy(&text);
        let last = text.lines().rfind(|line| !line.trim().is_empty());
        RunnerError::Stopped(last.map_or("it was killed".into(), crate::grid::visible))
    }

    /// Gives an idle worker a moment to collect its fork and leave; a killed one would leave that to init.
    pub fn dismiss(self) {
        let socket = self.orders.get_ref();
        if socket.shutdown(Shutdown::Write).is_ok() {
            let _ = wait(
                [Some(socket.as_fd())],
                Instant::now() + Duration::from_secs(1),
                &AtomicBool::new(false),
            );
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // SAFETY: the child has not been waited for, so its id still names its own group.
        unsafe { libc::killpg(self.child.id() as libc::pid_t, libc::SIGKILL) };
        let _ = self.child.wait();
    }
}

/// Which of `descriptors` can be read or have closed; None once the deadline has passed.
pub(crate) fn wait<const N: usize>(
    descriptors: [Option<BorrowedFd>; N],
    deadline: Instant,
    cancel: &AtomicBool,
) -> Result<Option<[bool; N]>, RunnerError> {
    const CANCEL_CHECK_MS: libc::c_int = 20;
    let mut polled = descriptors.map(|descriptor| libc::pollfd {
        fd: descriptor.map_or(-1, |descriptor| descriptor.as_raw_fd()),
        events: libc::POLLIN,
        revents: 0,
    });
    loop {
        if cancel.load(Ordering::Relaxed) {
            return Err(RunnerError::Cancelled);
        }
        if Instant::now() >= deadline {
            return Ok(None);
        }
        // SAFETY: the pointer and the length describe `polled`.
        match unsafe { libc::poll(polled.as_mut_ptr(), N as libc::nfds_t, CANCEL_CHECK_MS) } {
            1.. => return Ok(Some(polled.map(|entry| entry.revents != 0))),
            0 => {}
            _ => match io::Error::last_os_error() {
                error if error.kind() == ErrorKind::Interrupted => {}
                error => return Err(error.into()),
            },
        }
    }
}

/// A nameless file that needs no disk, and that vanishes with its last user.
#[cfg(target_os = "linux")]
pub(crate) fn memory_file() -> io::Result<File> {
    use std::os::fd::FromRawFd;
    // SAFETY: the name is a C string, and a descriptor that the call returns is ours alone.
    match unsafe { libc::memfd_create(c"askdf".as_ptr(), libc::MFD_CLOEXEC) } {
        -1 => Err(io::Error::last_os_error()),
        descriptor => Ok(unsafe { File::from_raw_fd(descriptor) }),
    }
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn memory_file() -> io::Result<File> {
    tempfile::tempfile()
}

/// Sends the one byte that opens every order, with up to four descriptors attached.
fn send_descriptors(socket: &UnixStream, descriptors: &[BorrowedFd]) -> io::Result<()> {
    assert!(descriptors.len() <= 4);
    let mut byte = [b' '];
    let mut data = libc::iovec { iov_base: byte.as_mut_ptr().cast(), iov_len: 1 };
    let mut control = [0u64; 8];
    let size = size_of_val(descriptors) as libc::c_uint;
    // SAFETY: `control` is aligned and has room for a header and four descriptors; a `BorrowedFd` has the
    // layout of a raw one; and all that `message` points to outlives the call.
    let sent = unsafe {
        let mut message: libc::msghdr = std::mem::zeroed();
        message.msg_iov = &mut data;
        message.msg_iovlen = 1;
        if !descriptors.is_empty() {
            message.msg_control = control.as_mut_ptr().cast();
            message.msg_controllen = libc::CMSG_SPACE(size) as _;
            let header = libc::CMSG_FIRSTHDR(&message);
            (*header).cmsg_level = libc::SOL_SOCKET;
            (*header).cmsg_type = libc::SCM_RIGHTS;
            (*header).cmsg_len = libc::CMSG_LEN(size) as _;
            libc::CMSG_DATA(header).cast::<RawFd>().copy_from(descriptors.as_ptr().cast(), descriptors.len());
        }
        libc::sendmsg(socket.as_raw_fd(), &message, libc::MSG_NOSIGNAL)
    };
    if sent == 1 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
