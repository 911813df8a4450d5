//! The compartment's first process. It starts the program, and when it ends the kernel kills all that is left.

use std::fs::{self, File};
use std::io::{self, Read};
use std::net::{Ipv4Addr, TcpListener};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::process::{DumpableBehavior, Pid, Resource, Signal, WaitOptions};
use rustix::pty::{self, OpenptFlags};

use super::protocol::{self, Mount, Plan, Report};
use super::{doing, file_system, naming, seccomp, system_calls};
use crate::Terminal;

/// How long a program has to end after a script has signalled it.
const GRACE: Duration = Duration::from_secs(2);
/// How many more processes than the limit the kernel allows.
const SPARE_PROCESSES: u64 = 64;
const PROXY_VARIABLES: [&str; 4] = ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"];

pub(super) fn run(
    host: &UnixStream,
    plan: &Plan,
    mut streams: Vec<OwnedFd>,
    namespaces: &[OwnedFd; 2],
) -> io::Result<()> {
    rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
    // Should the machine run out of memory before the monitor acts, the kernel kills these processes first.
    fs::write("/proc/self/oom_score_adj", "1000")?;
    system_calls::unshare(libc::CLONE_NEWNS | libc::CLONE_NEWIPC | libc::CLONE_NEWUTS | libc::CLONE_NEWCGROUP)?;
    set_limits(plan)?;
    file_system::enter(&plan.root, &plan.mounts)?;
    for (path, mount) in plan.mounts.iter().filter(|_| plan.is_resident) {
        if matches!(mount, Mount::Overlay { is_writable: true, .. }) {
            let [root, settings] = file_system::overlay_handles(path)?;
            protocol::send(host, &Report::Overlay(path.clone()), &[root.as_fd(), settings.as_fd()])?;
        }
    }
    let terminal = plan.terminal.map(|wanted| open_terminal(host, wanted, &mut streams)).transpose()?;
    let (proxy, processes) = (TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?, File::open("/proc")?);
    // This keeps the program out of this process's memory and open files.
    rustix::process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    let mut filter = seccomp::filter().ok_or_else(|| io::Error::other("this kind of processor is not supported"))?;
    system_calls::drop_privileges(&mut filter).map_err(doing("system calls could not be filtered"))?;

    let orders = host.try_clone()?;
    std::thread::Builder::new().spawn(move || obey(orders))?;
    // The thread that serves renames and links is started first, so that its own are not reported to it.
    let (sender, listeners) = std::sync::mpsc::channel();
    std::thread::Builder::new().spawn(move || listeners.iter().for_each(|listener| naming::serve(&listener)))?;
    // A process can have only one listener, and some containers have taken that.
    system_calls::listen(&mut seccomp::naming_filter()).map(|listener| sender.send(listener)).ok();
    let program = match start(plan, streams, terminal, &format!("http://{}", proxy.local_addr()?)) {
        Ok(program) => program,
        Err(error) => return protocol::send(host, &Report::NotStarted(error.to_string()), &[]),
    };
    let files = [proxy.as_fd(), processes.as_fd(), namespaces[0].as_fd(), namespaces[1].as_fd()];
    protocol::send(host, &Report::Started, &files)?;
    protocol::send(host, &Report::Ended(wait_for(program)), &[])
}

fn set_limits(plan: &Plan) -> io::Result<()> {
    let processes = plan.processes.saturating_add(SPARE_PROCESSES);
    for (resource, most) in [(Resource::Nproc, processes), (Resource::Fsize, plan.largest_file), (Resource::Core, 0)] {
        skillcell_ambient::lower_limit(resource, most)?;
    }
    // Root is exempt from the limit on processes. Since Linux 6.14 a namespace has its own highest process number, which
    // binds root too. Before that, the same file held the whole machine's.
    let release = fs::read_to_string("/proc/sys/kernel/osrelease")?;
    let version: Vec<u32> = release.split(|c: char| !c.is_ascii_digit()).take(2).flat_map(str::parse).collect();
    if version >= vec![6, 14] {
        // The kernel does not use the first 300 numbers a second time.
        fs::write("/proc/sys/kernel/pid_max", processes.saturating_add(300).to_string()).ok();
    }
    Ok(())
}

/// Makes a terminal, puts it in place of the streams that it is for, and hands its outer end to the host.
fn open_terminal(host: &UnixStream, wanted: Terminal, streams: &mut [OwnedFd]) -> io::Result<OwnedFd> {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let outer = pty::openpt(flags)?;
    pty::unlockpt(&outer)?;
    wanted.size.apply_to(&outer)?;
    let inner = pty::ioctl_tiocgptpeer(&outer, flags)?;
    for (stream, _) in streams.iter_mut().zip(wanted.streams).filter(|(_, is_taken)| *is_taken) {
        *stream = inner.try_clone()?;
    }
    protocol::send(host, &Report::Terminal, &[outer.as_fd()]).map(|()| inner)
}

fn start(plan: &Plan, streams: Vec<OwnedFd>, terminal: Option<OwnedFd>, proxy: &str) -> io::Result<Pid> {
    let [input, output, errors] =
        <[_; 3]>::try_from(streams).map_err(|_| io::ErrorKind::InvalidInput)?.map(Stdio::from);
    let (program, arguments) = plan.arguments.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    std::env::set_current_dir(&plan.folder).map_err(doing(format!("its working folder {}", plan.folder.display())))?;
    let mut command = Command::new(program);
    command.args(arguments).env_clear().envs(plan.environment.iter().cloned());
    command.envs(PROXY_VARIABLES.map(|name| (name, proxy))).stdin(input).stdout(output).stderr(errors);
    system_calls::in_own_session(&mut command, terminal).spawn().map(|child| Pid::from_child(&child))
}

/// A byte from the host is a signal for the program. The socket closes when the host cancels the program, or dies.
fn obey(mut host: UnixStream) -> ! {
    let mut signal = [0];
    if host.read_exact(&mut signal).is_ok() {
        system_calls::signal_all(signal[0].into());
        host.set_read_timeout(Some(GRACE)).ok();
        if host.read(&mut signal).is_err() {
            system_calls::signal_all(libc::SIGKILL);
            host.set_read_timeout(None).and_then(|()| host.read(&mut signal)).ok();
        }
    }
    std::process::exit(0)
}

/// Waits for the program, and then kills whatever it has left running. The result is its code as a shell reports it.
fn wait_for(program: Pid) -> u8 {
    let mut code = None;
    while let Ok(Some((ended, status))) = rustix::io::retry_on_intr(|| rustix::process::wait(WaitOptions::empty())) {
        if ended == program && code.is_none() {
            code = status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal));
            system_calls::signal_all(libc::SIGKILL);
        }
    }
    code.map_or(u8::MAX, |code| code as u8)
}
