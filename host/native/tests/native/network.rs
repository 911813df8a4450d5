//! What a confined command can connect to. Each server is the test's own.

use std::net::TcpListener;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};

use skillcell_native::End;

use crate::world::{World, argv};

async fn succeeds(world: &World, python: &str) -> bool {
    let argv = argv(&["python3", "-c", &format!("from socket import *\nprint('trying')\n{python}")]);
    let ran = world.run(world.command(&argv)).await.unwrap();
    assert!(ran.output.contains("trying\n"), "{}", ran.output);
    ran.end == End::Exited(0)
}

#[tokio::test]
async fn loopback_server_is_reached_only_with_the_network() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let connect = format!("create_connection(('127.0.0.1', {}))", server.local_addr().unwrap().port());
    let mut world = World::confined();
    for network in [false, true] {
        world.network = network;
        assert_eq!(succeeds(&world, &connect).await, network);
        assert_eq!(server.accept().is_ok(), network);
    }
}

#[tokio::test]
async fn unix_sockets_of_the_host_are_out_of_reach() {
    let mut world = World::confined();
    world.write("../tools/tool", "");
    world.readable.push(world.home.join("tools"));
    let paths = ["in.sock", "../out.sock", "../tools/tool.sock"];
    let name = world.workspace.display().to_string();
    let mut servers = Vec::from(paths.map(|path| UnixListener::bind(world.path(path)).unwrap()));
    servers.push(UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap());
    let mailbox = UnixDatagram::bind_addr(&SocketAddr::from_abstract_name(format!("{name}-mail")).unwrap()).unwrap();
    for network in [false, true] {
        world.network = network;
        for address in paths.into_iter().chain([format!("\\0{name}").as_str()]) {
            assert!(!succeeds(&world, &format!("socket(AF_UNIX).connect('{address}')")).await, "{address}");
        }
        let send = format!("socketpair(AF_UNIX, SOCK_DGRAM)[0].sendto(b'x', '\\0{name}-mail')");
        assert!(!succeeds(&world, &send).await);
    }
    mailbox.set_nonblocking(true).unwrap();
    assert!(mailbox.recv(&mut [0]).is_err());
    for server in servers {
        server.set_nonblocking(true).unwrap();
        assert!(server.accept().is_err());
    }
}

#[tokio::test]
async fn command_can_still_talk_to_itself() {
    let mut world = World::confined();
    assert!(succeeds(&world, "s = create_server(('127.0.0.1', 0)); create_connection(s.getsockname())").await);
    assert!(succeeds(&world, "s = create_server('/tmp/s', family=AF_UNIX); socket(AF_UNIX).connect('/tmp/s')").await);
    world.network = true;
    assert!(succeeds(&world, "import threading; socketpair(); threading.Thread(target=print).start()").await);
}
