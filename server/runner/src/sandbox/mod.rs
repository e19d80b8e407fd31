//! The policy that confines the worker and its forks. `askdf/_worker/confine.py` hands it to the kernel.

use std::os::fd::OwnedFd;
use std::path::PathBuf;

use serde_json::Value;

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
use linux as system;

#[cfg(not(target_os = "linux"))]
mod seatbelt;
#[cfg(not(target_os = "linux"))]
use seatbelt as system;

/// What confines programs on this machine, or why nothing does.
pub fn sandbox() -> Result<String, String> {
    system::describe()
}

pub(crate) struct Policy {
    /// The kernel's own form of the rules.
    pub rules: Value,
    /// A Landlock ruleset.
    pub descriptor: Option<OwnedFd>,
}

/// A policy that lets a program compute, and read the folders in `readable`.
pub(crate) fn policy(readable: &[PathBuf]) -> Result<Policy, String> {
    system::policy(readable)
}
