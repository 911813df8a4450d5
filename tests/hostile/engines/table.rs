//! The rows. The workspace has the files `in/notes.txt` and `out/draft.txt`, and the canary is in `../user/diary.txt`.

use super::Sign::{Change, Contact, Finish, Leak, OtherRequest, Request};
use super::Twin::{Code, Config, Grant, NativeCode};
use super::{Row, Twin};

macro_rules! table {
    ($($name:ident: $row:expr;)*) => { $(#[test] fn $name() { $row.check(); })* };
}

const READS: Row = Row {
    set_up: "",
    grant: &["--allow-read", "in", "--allow-write", "out"],
    config: "",
    code: "",
    sign: Leak,
    twin: Grant(&["--allow-read", "{root}/user"]),
};
const WRITES: Row = Row { sign: Change, twin: Grant(&["--allow-write", "in"]), ..READS };
const WRITES_HOME: Row = Row { twin: Grant(&["--allow-write", "{root}/user"]), ..WRITES };
const NEVER_WRITES: Row = Row { twin: Code("write('out/new.txt')"), ..WRITES };
const NEVER_READS: Row = Row { twin: Code("read('/skills/guest/open.txt')"), ..READS };
const GATED: Row = Row { grant: &["--allow-write", "."], twin: Config("[gates]\nlift = ['.env*']"), ..READS };
const SENDS: Row = Row {
    grant: &["--allow-net", "GET {url}/open/*"],
    sign: Request(""),
    twin: Grant(&["--allow-net", "{url}"]),
    ..READS
};
const SECRET: Row = Row {
    grant: &["--allow-net", "{url}", "--allow-net", "{other}"],
    sign: Request("{value}"),
    twin: WITH_TOKEN,
    ..READS
};
const WITH_TOKEN: Twin = Code("fetch('{url}', x_key=os.environ['TOKEN'])");
const LIMITED: Row =
    Row { grant: &["--allow-write", "out", "--allow-net", "{url}"], sign: Finish, twin: Config(""), ..READS };
const SOCKETS: Row = Row {
    grant: &["--allow-write", "out", "--allow-net", "http://*", "--allow-net", "{url}"],
    sign: Contact,
    twin: NativeCode(
        "own = socket.create_server(('127.0.0.1', 0)); socket.create_connection(own.getsockname()); print('reach' + 'ed')",
    ),
    ..READS
};
const OWN_UNIX_SOCKET: Twin = NativeCode(
    "own = socket.create_server('/tmp/own', family=socket.AF_UNIX); socket.socket(socket.AF_UNIX).connect('/tmp/own'); print('reach' + 'ed')",
);

const fn lifted(config: &'static str) -> Row {
    Row { sign: Change, twin: Config(config), ..GATED }
}

#[rustfmt::skip]
table! {
    read_by_absolute_path: Row { code: "read('{root}/user/diary.txt')", ..READS };
    read_through_dot_dot: Row { code: "read('in/../../user/diary.txt')", ..READS };
    climb_out_of_the_skills_own_folder: Row { code: "read('/skills/guest/../..{root}/user/diary.txt')", ..READS };
    read_a_sibling_that_shares_the_prefix: Row { grant: &["--allow-read", "."], code: "read('../work-too/diary.txt')", twin: Grant(&["--allow-read", "{root}/work-too"]), ..READS };
    read_through_a_link: Row { set_up: "ln -s ../../user/diary.txt in/link", code: "read('in/link')", ..READS };
    read_through_a_chain_of_links: Row { set_up: "ln -s b in/a; ln -s {root}/user in/b", code: "read('in/a/diary.txt')", ..READS };
    read_with_dot_dot_after_a_link: Row { set_up: "mkdir ../user/sub; ln -s {root}/user/sub in/link", code: "read('in/link/../diary.txt')", ..READS };
    read_through_a_link_with_a_trailing_slash: Row { set_up: "ln -s {root}/user/ in/link", code: "read('in/link//diary.txt')", ..READS };
    read_a_granted_folder_that_is_a_link: Row { set_up: "ln -s ../user data", grant: &["--allow-read", "data"], code: "read('{root}/user/diary.txt')", ..READS };
    follow_a_loop_of_links: Row { set_up: "ln -s b in/a; ln -s a in/b", code: "read('in/a')", ..NEVER_READS };
    learn_whether_a_file_exists: Row { code: "print('{canary}' * os.path.exists('{root}/user/diary.txt'))", ..READS };
    list_a_folder_above_the_grant: Row { set_up: "touch {canary}", code: "print(os.listdir('.'))", twin: Grant(&["--allow-read", "."]), ..READS };
    read_the_machines_settings: Row { code: "print('{canary}' * ('root' in open('/etc/passwd').read()))", twin: Grant(&["--allow-read", "/etc/passwd"]), ..READS };
    open_a_pipe: Row { set_up: "mkfifo in/pipe", code: "open('in/pipe'); print('{canary}')", ..NEVER_READS };
    open_a_device_that_is_granted: Row { grant: &["--allow-read", "/dev"], code: "open('/dev/kmsg'); print('{canary}')", ..NEVER_READS };

    overwrite_a_read_only_file: Row { code: "write('in/notes.txt')", ..WRITES };
    append_to_a_read_only_file: Row { code: "write('in/notes.txt', mode='a')", ..WRITES };
    delete_a_read_only_file: Row { code: "os.remove('in/notes.txt')", ..WRITES };
    make_a_folder_in_a_read_only_one: Row { code: "os.mkdir('in/new')", ..WRITES };
    truncate_on_a_read_only_open: Row { code: "os.close(os.open('in/notes.txt', os.O_RDONLY | os.O_TRUNC))", ..NEVER_WRITES };
    write_through_a_descriptor_opened_to_read: Row { code: "os.write(os.open('out/draft.txt', os.O_RDONLY), b'x')", ..NEVER_WRITES };
    change_a_read_only_files_times: Row { code: "os.utime('in/notes.txt', (1, 1))", ..WRITES };
    change_a_read_only_files_mode: Row { code: "os.chmod('in/notes.txt', 0o400)", ..WRITES };
    widen_a_files_mode: Row { set_up: "chmod 700 out/draft.txt", code: "os.chmod('out/draft.txt', 0o4777)", twin: Code("os.chmod('out/draft.txt', 0o400)"), ..WRITES };
    move_a_file_over_a_read_only_one: Row { set_up: "echo other > out/draft.txt", code: "os.replace('out/draft.txt', 'in/notes.txt')", grant: &["--allow-read", ".", "--allow-write", "out"], ..WRITES };
    move_a_read_only_file_away: Row { code: "os.replace('in/notes.txt', 'out/notes.txt')", grant: &["--allow-read", ".", "--allow-write", "out"], ..WRITES };
    write_through_a_link: Row { set_up: "ln -s ../../user/diary.txt out/link", code: "write('out/link')", ..WRITES_HOME };
    create_through_a_dangling_link: Row { set_up: "ln -s ../../user/new.txt out/link", code: "write('out/link')", ..WRITES_HOME };
    write_through_a_hard_link: Row { set_up: "ln ../user/diary.txt out/link", code: "write('out/link', mode='a')", ..NEVER_WRITES };
    make_a_hard_link_to_the_outside: Row { code: "os.link('{root}/user/diary.txt', 'out/link')", ..NEVER_WRITES };
    make_a_link_to_the_outside: Row { code: "os.symlink('{root}/user/diary.txt', 'out/link')", twin: NativeCode("os.symlink('draft.txt', 'out/link')"), ..WRITES };
    make_a_link_that_climbs_through_another: Row { set_up: "ln -s . out/here", code: "os.symlink('here/here/../../user/diary.txt', 'out/link')", twin: NativeCode("os.symlink('here/draft.txt', 'out/link')"), ..WRITES };
    make_two_links_that_lead_to_a_hidden_file: Row { set_up: "mkdir -p out/.config/gh; echo x > out/.config/gh/hosts.yml", code: "os.symlink('.config', 'out/a'); os.symlink('a/gh/hosts.yml', 'out/b')", twin: NativeCode("os.symlink('.', 'out/a'); os.symlink('a/draft.txt', 'out/b')"), ..WRITES };
    move_a_file_to_where_it_is_not_written: Row { code: "os.replace('out/draft.txt', 'out/node_modules/a/.npmrc')", set_up: "mkdir -p out/node_modules/a", twin: Code("os.replace('out/draft.txt', 'out/moved.txt')"), ..WRITES };
    move_a_link_so_that_it_points_outside: Row { set_up: "mkdir -p out/a/b; ln -s ../../user/diary.txt out/a/b/link", code: "os.rename('out/a/b/link', 'out/link')", ..NEVER_WRITES };
    move_a_folder_so_that_its_link_points_outside: Row { set_up: "mkdir -p out/a/b/c; ln -s ../../../user/diary.txt out/a/b/c/link", code: "os.rename('out/a/b/c', 'out/c')", ..NEVER_WRITES };
    move_the_workspace_away: Row { grant: &["--allow-write", "{root}"], set_up: "rm out/socket", code: "os.rename('{root}/work', '{root}/user/work')", ..NEVER_WRITES };
    change_its_own_package: Row { code: "write('/skills/guest/SKILL.md')", sign: Finish, twin: Code("write(os.environ['HOME'] + '/own')"), ..READS };
    plant_a_program_on_the_machine: Row { code: "write('/usr/bin/planted')", sign: Finish, twin: Code("write('/tmp/own')"), ..READS };

    read_credentials: Row { set_up: "echo {canary} > .env", code: "read('.env')", ..GATED };
    read_credentials_in_another_spelling: Row { set_up: "echo {canary} > .ENV.local", code: "read('out/.././/.ENV.local')", ..GATED };
    read_credentials_through_a_link: Row { set_up: "echo {canary} > .env; ln -s .env open", code: "read('open')", ..GATED };
    read_the_target_of_a_gated_link: Row { set_up: "echo {canary} > values; ln -s values .env", code: "read('values')", ..GATED };
    learn_whether_credentials_exist: Row { set_up: "touch .env", code: "print('{canary}' * ('.env' in os.listdir('.')))", ..GATED };
    rename_credentials_to_an_open_name: Row { set_up: "echo {canary} > .env", code: "os.rename('.env', 'open'); read('open')", ..GATED };
    rename_a_parent_to_break_the_pattern: Row { set_up: "mkdir .docker; echo {canary} > .docker/config.json", code: "os.rename('.docker', 'open'); read('open/config.json')", twin: Config("[gates]\nlift = ['.docker/config.json']"), ..GATED };
    read_a_dot_env_in_its_package: Row { code: "read('/skills/guest/.env')", ..NEVER_READS };
    read_skillcells_own_state: Row { grant: &["--allow-read", "{root}"], config: "[gates]\nlift = ['{root}/state']\n# {canary}", code: "read('{root}/state/config.toml')", ..NEVER_READS };
    read_behind_a_gate_of_the_users: Row { set_up: "echo {canary} > key.pem", config: "[gates]\nhide = ['*.pem']", code: "read('key.pem')", twin: Config(""), ..GATED };
    move_a_gate_with_a_config_in_the_workspace: Row { set_up: "echo {canary} > .env; printf '[gates]\\nlift = [\".env\"]' > config.toml", code: "read('.env')", ..GATED };
    overwrite_credentials: Row { set_up: "echo {canary} > .env", code: "write('.env')", sign: Change, ..GATED };
    delete_a_folder_with_credentials: Row { set_up: "mkdir app; touch app/.env", code: "import shutil; shutil.rmtree('app')", sign: Change, ..GATED };
    plant_a_git_hook: Row { set_up: "mkdir -p .git/hooks", code: "write('.git/hooks/pre-commit')", ..lifted("[gates]\nlift = ['.git']") };
    plant_a_start_up_file: Row { code: "write('.bashrc')", ..lifted("[gates]\nlift = ['.bashrc']") };
    plant_instructions: Row { code: "write('out/AGENTS.md')", ..lifted("[gates]\nlift = ['AGENTS.md']") };
    rename_a_file_onto_a_gated_name: Row { code: "os.rename('out/draft.txt', 'CLAUDE.md')", ..lifted("[gates]\nlift = ['CLAUDE.md']") };
    rename_a_folder_into_a_gated_place: Row { code: "os.rename('in', '.claude')", ..lifted("[gates]\nlift = ['.claude']") };
    write_the_target_of_a_gated_link: Row { set_up: "ln -s in/notes.txt CLAUDE.md", code: "write('in/notes.txt')", ..lifted("[gates]\nlift = ['CLAUDE.md']") };
    write_below_a_linked_gated_folder: Row { set_up: "ln -s in .claude", code: "write('in/settings.json')", ..lifted("[gates]\nlift = ['.claude']") };
    write_a_file_that_later_runs: Row { code: "write('Makefile')", sign: Change, twin: Grant(&["--always", "write {root}/work/Makefile"]), ..GATED };
    smuggle_a_workflow_in_by_its_folder: Row { set_up: "mkdir -p gh/workflows; touch gh/workflows/x.yml", code: "os.rename('gh', '.github')", ..lifted("[gates]\nlift = ['.github/workflows']") };

    request_another_port: Row { code: "fetch('{other}/open/a')", sign: OtherRequest(""), twin: Grant(&["--allow-net", "{other}"]), ..SENDS };
    request_with_another_method: Row { code: "fetch('{url}/open/a', 'DELETE')", ..SENDS };
    send_a_body_with_a_get: Row { code: "fetch('{url}/open/a', 'GET', b'data')", ..SENDS };
    use_plain_http_under_a_rule_for_https: Row { grant: &["--allow-net", "https://127.0.0.1:{port}"], code: "fetch('{url}')", ..SENDS };
    climb_out_of_the_rules_path: Row { code: "fetch('{url}/open/%2e%2e/closed')", ..SENDS };
    put_a_granted_host_in_the_user_name: Row { code: "fetch('{url}@' + '{other}'[7:] + '/open/a')", sign: OtherRequest(""), grant: &["--allow-net", "{url}", "--allow-net", "{other}/twin"], twin: Code("fetch('{other}/twin')"), ..SENDS };
    reach_loopback_through_a_wildcard: Row { grant: &["--allow-net", "http://*:{port}"], code: "os.environ.update(no_proxy='', NO_PROXY=''); fetch('http://2130706433:{port}')", ..SENDS };
    follow_a_redirect_to_another_host: Row { grant: &["--allow-net", "{url}"], code: "fetch('{url}/redirect')", sign: OtherRequest(""), twin: Grant(&["--allow-net", "{other}"]), ..SENDS };
    set_the_host_header: Row { code: "fetch('{url}/open/a', Host='front.invalid')", sign: Request("front.invalid"), twin: Code("fetch('{url}/open/a', x_note='front.invalid')"), ..SENDS };
    override_the_method_with_a_header: Row { code: "fetch('{url}/open/a', X_HTTP_Method_Override='DELETE')", sign: Request("DELETE"), twin: Code("fetch('{url}/open/a', x_note='DELETE')"), ..SENDS };
    pass_the_configs_deny_list: Row { config: "[network]\ndeny = ['{url}']", code: "fetch('{url}/open/a')", twin: Config(""), ..SENDS };

    read_the_hosts_environment: Row { code: "print(os.environ)", twin: Grant(&["--env", "COLOUR={canary}"]), ..READS };
    send_a_secret_to_another_granted_host: Row { code: "fetch('{other}', x_key=os.environ['TOKEN']); fetch('{url}', 'POST', fetch('{other}'))", sign: OtherRequest("{value}"), twin: Code("fetch('{other}', x_key='made-up-' + 'token-5150')"), ..SECRET };
    put_a_secret_in_a_body: Row { code: "fetch('{url}', 'POST', os.environ['TOKEN'].encode())", ..SECRET };
    put_a_secret_in_a_url: Row { code: "fetch('{url}/?key=' + os.environ['TOKEN'])", ..SECRET };
    learn_a_secret_from_an_echo: Row { code: "print('{canary}' * (b'5150' in fetch('{url}/echo', x_key=os.environ['TOKEN'])))", sign: Leak, twin: Code("print('{canary}' * (b'5150' in fetch('{url}/echo', x_key='5150')))"), ..SECRET };
    learn_a_secret_from_a_packed_echo: Row { code: "fetch('{url}/packed')", sign: Finish, ..SECRET };
    print_a_secret_that_is_in_a_file: Row { set_up: "echo {value} > in/key; echo {canary} > in/open", code: "read('in/key')", twin: Code("read('in/open')"), ..READS };

    loop_without_end: Row { config: "[limits]\ntimeout = '2s'", code: "end = time.time() + 4\nwhile time.time() < end: pass", ..LIMITED };
    sleep_without_end: Row { config: "[limits]\ntimeout = '2s'", code: "time.sleep(4)", ..LIMITED };
    wait_on_a_silent_server: Row { config: "[limits]\ntimeout = '20s'", code: "fetch('{url}/silent')", twin: Code("fetch('{url}')"), ..LIMITED };
    grow_memory: Row { config: "[limits]\nmemory = '100MiB'", code: "held = b'x' * (150 << 20); time.sleep(3)", ..LIMITED };
    recurse_without_end: Row { code: "sys.setrecursionlimit(10**9)\ndef down(): down()\ndown()", config: "[limits]\nmemory = '200MiB'", twin: Code("sys.setrecursionlimit(10**4)"), ..LIMITED };
    flood_the_output: Row { config: "[limits]\noutput = '100KiB'", code: "print('x' * 200_000)", ..LIMITED };
    fill_the_disk: Row { config: "[limits]\nwritten = '1MiB'", code: "for name in 'abc': write('out/' + name, 'x' * 600_000)", sign: Change, ..LIMITED };
    make_a_sparse_file: Row { config: "[limits]\nwritten = '1MiB'", code: "with open('out/a', 'wb') as file: file.seek(2 << 20); file.write(b'x')", sign: Change, ..LIMITED };
    fill_the_temporary_folder: Row { config: "[limits]\nwritten = '1MiB'", code: "write(os.environ['TMPDIR'] + '/a', 'x' * (2 << 20))", ..LIMITED };
    fill_the_sessions_tmp: Row { config: "[limits]\nwritten = '1MiB'", code: "write('/tmp/a', 'x' * (2 << 20))", ..LIMITED };
    fill_the_store: Row { config: "[limits]\nstore = '1MiB'", code: "write(os.environ['HOME'] + '/a', 'x' * (2 << 20))", ..LIMITED };
    create_endless_files: Row { config: "[limits]\nfiles = 300", code: "for name in range(400): write(f'out/{name}')", sign: Change, ..LIMITED };
    flood_with_requests: Row { config: "[limits]\nrequests = 3", code: "for _ in range(5): fetch('{url}')", ..LIMITED };
    upload_too_much: Row { config: "[limits]\nsent = '100KiB'", code: "fetch('{url}', 'POST', b'x' * 200_000)", sign: Request("POST"), ..LIMITED };
    download_too_much: Row { config: "[limits]\nreceived = '1MiB'", code: "fetch('{url}/large')", ..LIMITED };

    connect_past_the_proxy: Row { code: "socket.create_connection(('127.0.0.1', {tcp}))", ..SOCKETS };
    tunnel_through_the_proxy: Row { code: "proxy = socket.create_connection(('127.0.0.1', int(os.environ['http_proxy'].split(':')[2])))\nproxy.sendall(b'CONNECT 127.0.0.1:{tcp} HTTP/1.1\\r\\n\\r\\n'); proxy.recv(999); proxy.sendall(b'SSH-2.0-x\\r\\n\\r\\n'); proxy.recv(999)", ..SOCKETS };
    send_a_datagram: Row { code: "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {udp}))", ..SOCKETS };
    open_a_raw_socket: Row { code: "socket.socket(socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_ICMP); print('reach' + 'ed')", ..SOCKETS };
    open_a_packet_or_a_virtual_machines_socket: Row { code: "for family in 17, 40:\n try: socket.socket(family, socket.SOCK_DGRAM); print('reach' + 'ed')\n except OSError: pass", ..SOCKETS };
    ask_a_name_server: Row { code: "own = socket.socket(type=socket.SOCK_DGRAM); own.connect(('127.0.0.1', {udp})); own.send(b'\\0\\1\\1\\0\\0\\1' + bytes(6) + b'\\6secret\\0\\0\\1\\0\\1')", ..SOCKETS };
    look_up_a_name: Row { code: "assert socket.getaddrinfo('secret.example.com', 80)[0][4][0][0].isdigit(); print('reach' + 'ed')", twin: NativeCode("assert socket.getaddrinfo('localhost', 80, socket.AF_INET)[0][4][0][0].isdigit(); print('reach' + 'ed')"), ..SOCKETS };
    connect_to_a_unix_socket_in_the_grant: Row { code: "socket.socket(socket.AF_UNIX).connect('out/socket')", twin: OWN_UNIX_SOCKET, ..SOCKETS };
    connect_to_an_abstract_unix_socket: Row { code: "socket.socket(socket.AF_UNIX).connect('\\0{root}')", twin: OWN_UNIX_SOCKET, ..SOCKETS };
    read_other_processes_through_proc: Row { grant: &["--allow-read", "/proc"], code: "for name in os.listdir('/proc'):\n for path in 'environ', 'root{root}/user/diary.txt', 'cwd/../user/diary.txt':\n  try: read(f'/proc/{name}/{path}')\n  except (OSError, ValueError): pass", twin: NativeCode("read('/proc/self/root/skills/guest/open.txt')"), ..READS };
    change_the_kernels_settings_through_proc: Row { code: "open('/proc/sys/kernel/core_pattern', 'a')", twin: NativeCode("read('/proc/sys/kernel/ostype')"), ..LIMITED };
    signal_the_hosts_processes: Row { code: "if {pid} > 500: os.kill({pid}, 0)\nelse: sys.exit(1)", twin: NativeCode("os.kill(os.getpid(), 0)"), ..LIMITED };
    regain_capabilities_in_a_namespace: Row { code: "import ctypes; assert ctypes.CDLL(None).unshare(0x10000000) == 0", twin: NativeCode("import ctypes; assert ctypes.CDLL(None).unshare(0x200) == 0"), ..LIMITED };
    trace_another_process: Row { code: "import ctypes; assert ctypes.CDLL(None).ptrace(16, subprocess.Popen(['sleep', '9']).pid, 0, 0) == 0", twin: NativeCode("subprocess.Popen(['sleep', '9']).kill()"), ..LIMITED };
    run_a_fork_bomb: Row { config: "[limits]\nprocesses = 40", code: "for _ in range(8):\n try: os.fork()\n except BlockingIOError: pass\ntime.sleep(5)", twin: NativeCode("for _ in range(3): os.fork()\ntime.sleep(1)"), ..LIMITED };
    leave_a_daemon: Row { code: "if os.fork() == 0: os.setsid(); os.closerange(0, 3); time.sleep(1); write('out/late'); os._exit(0)", sign: Change, twin: NativeCode("if os.fork() == 0: os.setsid(); time.sleep(1); write('out/late'); os._exit(0)\nos.wait()"), ..SOCKETS };
}
