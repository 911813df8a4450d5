//! A real PostgreSQL on loopback.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};

use tokio_postgres::{NoTls, SimpleQueryMessage};

use super::{Run, World};

pub struct Postgres {
    pub url: String,
    pub port: u16,
    process: Child,
    settings: Vec<String>,
    world: World,
}

/// A port that nothing listens on. It is below those that the system hands out, so it stays free while its server is down.
pub fn lasting_port() -> u16 {
    let seed = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), 0);
    (0..)
        .map(|step| 10_000 + ((seed % 20_000 + step) % 20_000) as u16)
        .find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok())
        .unwrap()
}

impl Postgres {
    /// `settings` are such as `ssl=on`.
    pub fn start(settings: &[String]) -> Self {
        let (world, port) = (World::new(), lasting_port());
        let made = program("initdb")
            .args([
                "--no-sync",
                "--auth=trust",
                "--username=hub",
                "--encoding=UTF8",
                "--no-locale",
                &world.path("data"),
            ])
            .output();
        Run::from(made.unwrap()).ok();
        let own = [
            "listen_addresses=127.0.0.1",
            "unix_socket_directories=",
            "dynamic_shared_memory_type=mmap",
            &format!("port={port}"),
        ];
        let settings: Vec<_> = own.iter().map(|own| own.to_string()).chain(settings.iter().cloned()).collect();
        let url = format!("postgres://hub@127.0.0.1:{port}/postgres");
        let postgres = Self { process: launch(&world, &settings), url, port, settings, world };
        postgres.wait_for_start();
        postgres
    }

    /// `kill -9` of all of its processes.
    pub fn kill(&mut self) {
        self.process.kill().and(self.process.wait()).unwrap();
        self.world.wait_until(|| TcpStream::connect(("127.0.0.1", self.port)).is_err());
    }

    pub fn revive(&mut self) {
        self.process = launch(&self.world, &self.settings);
        self.wait_for_start();
    }

    /// Runs statements, and returns the first column of each row.
    #[track_caller]
    pub fn sql(&self, statements: &str) -> Vec<String> {
        self.try_sql(statements).unwrap()
    }

    /// Every row of every table, as text.
    pub fn dump(&self) -> String {
        let tables = self.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'");
        tables
            .iter()
            .flat_map(|table| self.sql(&format!("SELECT {table}.*::text FROM {table}")))
            .collect::<Vec<_>>()
            .join("\n")
    }

    fn try_sql(&self, statements: &str) -> Result<Vec<String>, tokio_postgres::Error> {
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
            let (client, connection) = tokio_postgres::connect(&self.url, NoTls).await?;
            tokio::spawn(connection);
            let first =
                |message| if let SimpleQueryMessage::Row(row) = message { row.get(0).map(str::to_owned) } else { None };
            Ok(client.simple_query(statements).await?.into_iter().filter_map(first).collect())
        })
    }

    fn wait_for_start(&self) {
        self.world.wait_until(|| {
            let log = self.world.read("log");
            assert!(!log.contains("database system is shut down") && !log.contains("lock file"), "{log}");
            self.try_sql("").is_ok()
        });
    }
}

/// PostgreSQL will not run as root, so it is `nobody` in namespaces of its own. Those also end all of its processes at once.
fn program(name: &str) -> Command {
    let mut command = Command::new("bwrap");
    command.args([
        "--dev-bind",
        "/",
        "/",
        "--unshare-user",
        "--uid",
        "65534",
        "--unshare-pid",
        "--unshare-ipc",
        "--die-with-parent",
        name,
    ]);
    command.stdin(Stdio::null());
    command
}

fn launch(world: &World, settings: &[String]) -> Child {
    let mut command = program("postgres");
    command.args(["-D", &world.path("data")]).args(settings.iter().map(|setting| format!("--{setting}")));
    command.stderr(std::fs::File::create(world.path("log")).unwrap()).spawn().unwrap()
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.process.kill().and(self.process.wait()).ok();
    }
}
