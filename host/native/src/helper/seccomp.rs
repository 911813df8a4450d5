//! The system calls that would lead past the namespaces or the meters, as a classic BPF filter.

use libc::{BPF_ABS, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_JSET, BPF_K, BPF_LD, BPF_RET, BPF_W, c_int, c_long};

/// `AUDIT_ARCH_*` from `<linux/audit.h>`, for the little-endian processors whose calls are those named here.
const ARCHITECTURE: Option<u32> = if cfg!(target_arch = "x86_64") {
    Some(0xc000_003e)
} else if cfg!(all(target_arch = "aarch64", target_endian = "little")) {
    Some(0xc000_00b7)
} else {
    None
};

/// Offsets in `seccomp_data`. Of an argument, the low half is read.
const NUMBER: u32 = 0;
const ARCH: u32 = 4;
const FIRST_ARGUMENT: u32 = 16;
const SECOND_ARGUMENT: u32 = 24;

/// The calls of the x32 interface have numbers from here on.
const X32: u32 = 0x4000_0000;

const ABSENT: [c_long; 15] = [
    // The user's key rings are inherited.
    libc::SYS_keyctl,
    libc::SYS_add_key,
    libc::SYS_request_key,
    // These do what is refused below, with arguments that a filter cannot read.
    libc::SYS_io_uring_setup,
    libc::SYS_clone3,
    // These could take over the namespace's first process, whose death ends the rest.
    libc::SYS_ptrace,
    libc::SYS_process_vm_writev,
    libc::SYS_pidfd_getfd,
    // These hold memory that belongs to no process, and so is not measured.
    libc::SYS_memfd_create,
    libc::SYS_memfd_secret,
    libc::SYS_shmget,
    libc::SYS_msgget,
    // No job needs these, and attacks on the kernel often do.
    libc::SYS_bpf,
    libc::SYS_perf_event_open,
    libc::SYS_userfaultfd,
];

/// The renames whose first argument is an open folder. On Arm the C library has no name for the older of the two.
pub(super) const RENAMES_FROM_A_FOLDER: [c_long; 2] =
    [libc::SYS_renameat2, if cfg!(target_arch = "x86_64") { 264 } else { 38 }];
/// The plain `link` and `rename`, which only x86-64 has.
pub(super) const LINK: Option<c_long> = if cfg!(target_arch = "x86_64") { Some(86) } else { None };
const RENAME: Option<c_long> = if cfg!(target_arch = "x86_64") { Some(82) } else { None };

type Instruction = libc::sock_filter;

/// None on a processor that it was not written for.
pub(super) fn filter() -> Option<Vec<Instruction>> {
    let absent = refuse(libc::ENOSYS);
    let allow = instruction(BPF_RET | BPF_K, 0, 0, libc::SECCOMP_RET_ALLOW);
    let mut program =
        vec![load(ARCH), unless(BPF_JEQ, ARCHITECTURE?), absent, load(NUMBER), when(BPF_JGE, X32, 1), absent];
    let mut on_call = |call: c_long, steps: &[Instruction]| {
        program.push(when(BPF_JEQ, call as u32, steps.len() as u8));
        program.extend(steps);
    };
    let only = |values: &[c_int], otherwise: c_int| -> Vec<Instruction> {
        values.iter().flat_map(|&value| [when(BPF_JEQ, value as u32, 1), allow]).chain([refuse(otherwise)]).collect()
    };

    ABSENT.into_iter().for_each(|call| on_call(call, &[absent]));
    // In a user namespace of its own, a program would have capabilities again.
    for call in [libc::SYS_clone, libc::SYS_unshare] {
        on_call(
            call,
            &[load(FIRST_ARGUMENT), when(BPF_JSET, libc::CLONE_NEWUSER as u32, 1), refuse(libc::EPERM), allow],
        );
    }
    // The network namespace bounds these families. Others, such as vsock, can reach out of it.
    let families = [libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK, libc::AF_UNIX];
    on_call(libc::SYS_socket, &[vec![load(FIRST_ARGUMENT)], only(&families, libc::EAFNOSUPPORT)].concat());
    // With these requests a program could type into a terminal.
    let [typing, console] = [libc::TIOCSTI, libc::TIOCLINUX].map(|request| when(BPF_JEQ, request as u32, 1));
    on_call(
        libc::SYS_ioctl,
        &[load(SECOND_ARGUMENT), typing, refuse(libc::EPERM), console, refuse(libc::EPERM), allow],
    );
    program.push(allow);
    Some(program)
}

/// A second filter, which reports each rename and each new hard link to a listener before it goes ahead.
pub(super) fn naming_filter() -> Vec<Instruction> {
    let [report, allow] =
        [libc::SECCOMP_RET_USER_NOTIF, libc::SECCOMP_RET_ALLOW].map(|it| instruction(BPF_RET | BPF_K, 0, 0, it));
    let calls = RENAMES_FROM_A_FOLDER
        .into_iter()
        .chain(RENAME)
        .chain(LINK)
        .chain([libc::SYS_linkat])
        .flat_map(|call| [when(BPF_JEQ, call as u32, 1), report]);
    [load(NUMBER)].into_iter().chain(calls).chain([allow]).collect()
}

fn load(offset: u32) -> Instruction {
    instruction(BPF_LD | BPF_W | BPF_ABS, 0, 0, offset)
}

/// The next `count` instructions run only if the test holds.
fn when(test: u32, value: u32, count: u8) -> Instruction {
    instruction(BPF_JMP | test | BPF_K, 0, count, value)
}

/// The next instruction runs only if the test fails.
fn unless(test: u32, value: u32) -> Instruction {
    instruction(BPF_JMP | test | BPF_K, 1, 0, value)
}

fn refuse(error: c_int) -> Instruction {
    instruction(BPF_RET | BPF_K, 0, 0, libc::SECCOMP_RET_ERRNO | error as u32)
}

fn instruction(code: u32, skip_if_true: u8, skip_if_false: u8, value: u32) -> Instruction {
    Instruction { code: code as u16, jt: skip_if_true, jf: skip_if_false, k: value }
}
