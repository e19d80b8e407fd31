//! Linux: Landlock says which files can be read, and seccomp allows only the calls that computing needs.

use std::collections::BTreeMap;
use std::error::Error;
use std::os::fd::OwnedFd;
use std::path::PathBuf;

use landlock::{ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, path_beneath_rules};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};
use serde_json::json;

use super::Policy;

/// The fields of a `sock_filter`.
type Instruction = (u16, u8, u8, u32);

/// Calls that are harmless with any arguments: they act on the process itself or on what it has open.
const ALLOWED: &[i64] = &[
    libc::SYS_read,
    libc::SYS_readv,
    libc::SYS_pread64,
    libc::SYS_write,
    libc::SYS_writev,
    libc::SYS_lseek,
    libc::SYS_close,
    libc::SYS_getdents64,
    libc::SYS_ppoll,
    libc::SYS_pselect6,
    libc::SYS_brk,
    libc::SYS_mmap,
    libc::SYS_munmap,
    libc::SYS_mremap,
    libc::SYS_mprotect,
    libc::SYS_futex,
    libc::SYS_rseq,
    libc::SYS_set_robust_list,
    libc::SYS_sched_yield,
    libc::SYS_sched_getaffinity,
    libc::SYS_rt_sigaction,
    libc::SYS_rt_sigprocmask,
    libc::SYS_rt_sigreturn,
    libc::SYS_sigaltstack,
    libc::SYS_restart_syscall,
    libc::SYS_clock_gettime,
    libc::SYS_clock_getres,
    libc::SYS_clock_nanosleep,
    libc::SYS_gettimeofday,
    libc::SYS_nanosleep,
    libc::SYS_getrandom,
    libc::SYS_getpid,
    libc::SYS_getppid,
    libc::SYS_gettid,
    libc::SYS_getuid,
    libc::SYS_geteuid,
    libc::SYS_getgid,
    libc::SYS_getegid,
    libc::SYS_getcwd,
    libc::SYS_uname,
    libc::SYS_exit,
    libc::SYS_exit_group,
    // Imports look at files before they open them.
    libc::SYS_fstat,
    libc::SYS_newfstatat,
    libc::SYS_statx,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_stat,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_lstat,
    // Let through here so that the other filter's ENOSYS is what the caller sees.
    libc::SYS_clone3,
];

pub fn describe() -> Result<String, String> {
    const VERSION: libc::c_uint = 1;
    // SAFETY: with this flag the call reads no memory and only returns a number.
    let abi = unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, VERSION) };
    if abi < 1 {
        return Err("Landlock needs Linux 5.13 or later, with landlock in the kernel's lsm= list".into());
    }
    // SAFETY: this only asks for the current mode.
    if unsafe { libc::prctl(libc::PR_GET_SECCOMP) } < 0 {
        return Err("this kernel was built without seccomp".into());
    }
    Ok(format!("Landlock (ABI {abi}), seccomp and resource limits"))
}

pub fn policy(readable: &[PathBuf]) -> Result<Policy, String> {
    let build = || -> Result<Policy, Box<dyn Error>> {
        let rules = json!({ "landlock": libc::SYS_landlock_restrict_self, "seccomp": filters()? });
        Ok(Policy { rules, descriptor: Some(ruleset(readable)?) })
    };
    build().map_err(|error| error.to_string())
}

fn ruleset(readable: &[PathBuf]) -> Result<OwnedFd, Box<dyn Error>> {
    // What an older kernel leaves out (truncation, device control) seccomp refuses as well.
    let ruleset = Ruleset::default()
        .handle_access(AccessFs::from_all(ABI::V5))?
        .create()?
        .add_rules(path_beneath_rules(readable, AccessFs::ReadFile | AccessFs::ReadDir))?;
    Ok(Option::from(ruleset).ok_or("Landlock is switched off")?)
}

/// BPF programs in the order in which to install them; the last one forbids installing more.
fn filters() -> Result<Vec<Vec<Instruction>>, BackendError> {
    let argument = |index, test, value: libc::c_int| {
        SeccompRule::new(vec![SeccompCondition::new(index, SeccompCmpArgLen::Dword, test, value as u64)?])
    };
    let one_of = |index, values: &[libc::c_int]| -> Result<Vec<_>, BackendError> {
        values.iter().map(|&value| argument(index, SeccompCmpOp::Eq, value)).collect()
    };
    let masked =
        |index, mask: libc::c_int, value| argument(index, SeccompCmpOp::MaskedEq(mask as u64), value);
    let not_reading = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC | libc::O_PATH;
    let advice = [libc::MADV_DONTNEED, libc::MADV_FREE, libc::MADV_WILLNEED, libc::MADV_HUGEPAGE];

    let mut allowed: BTreeMap<_, _> = ALLOWED.iter().map(|&call| (call, Vec::new())).collect();
    allowed.extend([
        (libc::SYS_openat, vec![masked(2, not_reading, 0)?]),
        #[cfg(target_arch = "x86_64")]
        (libc::SYS_open, vec![masked(1, not_reading, 0)?]),
        // Threads, which Arrow may start, but no process.
        (libc::SYS_clone, vec![masked(0, libc::CLONE_THREAD, libc::CLONE_THREAD)?]),
        // F_SETOWN, for one, would let a program signal other processes.
        (libc::SYS_fcntl, one_of(1, &[libc::F_GETFD, libc::F_SETFD, libc::F_GETFL])?),
        (libc::SYS_ioctl, one_of(1, &[libc::FIOCLEX as libc::c_int])?),
        (libc::SYS_madvise, one_of(2, &advice)?),
    ]);
    // A filter can't see clone3's flags. When it seems absent, the C library falls back on clone.
    let absent = BTreeMap::from([(libc::SYS_clone3, Vec::new())]);

    let compile = |rules, otherwise, matched| -> Result<Vec<_>, BackendError> {
        let filter = SeccompFilter::new(rules, otherwise, matched, std::env::consts::ARCH.try_into()?)?;
        Ok(BpfProgram::try_from(filter)?.iter().map(|op| (op.code, op.jt, op.jf, op.k)).collect())
    };
    Ok(vec![
        compile(absent, SeccompAction::Allow, SeccompAction::Errno(libc::ENOSYS as u32))?,
        compile(allowed, SeccompAction::Errno(libc::EPERM as u32), SeccompAction::Allow)?,
    ])
}
