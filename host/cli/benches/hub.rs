//! Two instances of a hub under load: the time from an event's making on a machine to its arrival at a client.
//!
//! Each machine is the real protocol with no agent behind it. It has one session, which one client follows at the
//! instance that does not hold the machine. Events are made on a fixed timetable and timed from their place in it, so
//! a stall counts in full. `make bench-hub` runs this.
//!
//! Arguments: pairs of a number of machines and of events a second. `SECONDS_EACH` is the length of a run.

use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use serde_json::{Value, json};
use skillcell_hub::{Database, Purpose, Store};
use skillcell_relay::{Append, Attached, Enrolled, Enrolling, Error, Opened, ToHub, Uplink, dial};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until};

const STREAMS_EACH_DEVICE: usize = 100;

struct Instance {
    process: Child,
    address: String,
}

impl Instance {
    async fn start() -> Result<Self> {
        let address = std::net::TcpListener::bind("127.0.0.1:0")?.local_addr()?.to_string();
        let mut command = Command::new(env!("CARGO_BIN_EXE_skillcell"));
        let mut process = command.args(["hub", "--listen", &address]).stderr(Stdio::null()).spawn()?;
        while TcpStream::connect(&address).await.is_err() {
            ensure!(process.try_wait()?.is_none(), "the hub did not start");
            sleep(Duration::from_millis(50)).await;
        }
        Ok(Self { process, address })
    }

    /// The resident memory of its own, without the pages of the binary.
    fn resident_megabytes(&self) -> Result<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.id()))?;
        let kibibytes = status
            .lines()
            .find_map(|line| line.strip_prefix("RssAnon:")?.split_whitespace().next()?.parse::<f64>().ok());
        Ok(kibibytes.context("the process has ended")? * 1024.0 / 1e6)
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        self.process.kill().and(self.process.wait()).ok();
    }
}

/// When each of one machine's events is due.
#[derive(Clone, Copy)]
struct Timetable {
    first: Instant,
    interval: Duration,
    count: u32,
}

impl Timetable {
    fn due(&self, number: u32) -> Instant {
        self.first + self.interval * (number - 1)
    }
}

struct Machine {
    uplink: Uplink,
    key: i64,
}

impl Machine {
    async fn connect(address: &str, token: &str) -> Result<Self> {
        let (uplink, refuse) = (Uplink::default(), async |_, _| Err(Error::Refused("it has no agent".to_owned())));
        uplink.set(dial(&format!("http://{address}").parse()?, token, refuse).await?);
        uplink.ask::<Attached>(&ToHub::Attach { version: "bench".to_owned(), has_pool: false }).await?;
        let Opened { key, .. } = uplink.ask(&ToHub::Open { session: "bench".to_owned(), lease: None }).await?;
        let machine = Self { uplink, key };
        machine.append(0, 0).await.map(|()| machine)
    }

    async fn append(&self, after: u32, last: u32) -> Result<()> {
        let time = "2030-01-01T00:00:00.000Z";
        let entry = |number| {
            json!({"number": number, "time": time, "event": "text", "text": "a few words ".repeat(10)}).to_string()
        };
        let info = json!({"id": "bench", "workspace": "/home/user/reports", "title": "Summarise the quarter's reports",
            "started": time, "updated": time, "state": "running", "events": last});
        let append =
            Append { key: self.key, after: after.into(), entries: (after + 1..=last).map(entry).collect(), info };
        ensure!(self.uplink.ask::<bool>(&ToHub::Append(append)).await?, "events were refused");
        Ok(())
    }

    async fn run(self, timetable: Timetable) -> Result<()> {
        let mut sent = 0;
        while sent < timetable.count {
            sleep_until(timetable.due(sent + 1)).await;
            let last = (sent + 1..=timetable.count)
                .take_while(|number| timetable.due(*number) <= Instant::now())
                .last()
                .unwrap_or(sent);
            self.append(std::mem::replace(&mut sent, last), last).await?;
        }
        Ok(())
    }
}

async fn open_stream(address: &str, machine: &str, token: &str) -> Result<BufReader<TcpStream>> {
    let mut stream = BufReader::new(TcpStream::connect(address).await?);
    let request = format!(
        "GET /machines/{machine}/v1/sessions/bench/events HTTP/1.0\r\nhost: {address}\r\nauthorization: Bearer {token}\r\n\r\n"
    );
    stream.write_all(request.as_bytes()).await?;
    let mut status = String::new();
    stream.read_line(&mut status).await?;
    ensure!(status.contains(" 200 "), "a stream was refused: {status}");
    Ok(stream)
}

/// Fails on a gap or a repeat.
async fn follow(stream: BufReader<TcpStream>, timetable: Timetable, delays: Arc<Mutex<Vec<Duration>>>) -> Result<()> {
    let (mut lines, mut seen) = (stream.lines(), 0);
    while seen < timetable.count {
        if let Some(data) = lines.next_line().await?.context("a stream has ended")?.strip_prefix("data: ") {
            seen += 1;
            ensure!(serde_json::from_str::<Value>(data)?["number"] == seen, "event {seen} is {data}");
            delays.lock().push(timetable.due(seen).elapsed());
        }
    }
    Ok(())
}

async fn measure(store: &Store, machines: u32, rate: u32, length: Duration) -> Result<()> {
    let (instances, person) = ([Instance::start().await?, Instance::start().await?], store.paired_person().await?);
    let (mut connected, mut device) = (Vec::new(), String::new());
    for number in 0..machines as usize {
        if number % STREAMS_EACH_DEVICE == 0 {
            device = store.pair(&store.new_code(Purpose::Pair, &person).await?, "bench").await?.context("no device")?.1;
        }
        let enrolling = Enrolling { code: store.new_code(Purpose::Enrol, &person).await?, name: "bench".to_owned() };
        let Enrolled { machine: id, token } = store.enrol(&enrolling).await?.context("no machine")?;
        let machine = Machine::connect(&instances[number % 2].address, &token).await?;
        connected.push((machine, open_stream(&instances[(number + 1) % 2].address, &id, &device).await?, id));
    }

    let (start, delays, mut tasks, mut ids) =
        (Instant::now() + Duration::from_secs(1), Arc::default(), JoinSet::new(), Vec::new());
    let (gap, count) = (Duration::from_secs(1) / rate, u32::try_from(length.as_secs())? * rate / machines);
    for ((machine, stream, id), place) in connected.into_iter().zip(0..) {
        let timetable = Timetable { first: start + gap * place, interval: gap * machines, count };
        tasks.spawn(machine.run(timetable));
        tasks.spawn(follow(stream, timetable, Arc::clone(&delays)));
        ids.push(id);
    }
    let mut memory = Vec::new();
    for quarter in 1..=4 {
        sleep_until(start + length * quarter / 4 - Duration::from_millis(500)).await;
        memory.push(format!("{:.1}", instances[0].resident_megabytes()? + instances[1].resident_megabytes()?));
    }
    tasks.join_all().await.into_iter().collect::<Result<()>>()?;
    let mut delays: Vec<Duration> = std::mem::take(&mut delays.lock());
    delays.sort();
    let millis =
        |share: f64| format!("{:.1}", delays[((delays.len() - 1) as f64 * share) as usize].as_secs_f64() * 1e3);
    let achieved = delays.len() as f64 / start.elapsed().as_secs_f64();
    println!(
        "| {machines} | {achieved:.0} | {} | {} | {} | {} |",
        millis(0.5),
        millis(0.99),
        millis(1.0),
        memory.join(", ")
    );
    for id in ids {
        store.remove_machine(&id).await?;
    }
    Ok(())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let files = rustix::process::getrlimit(rustix::process::Resource::Nofile);
    rustix::process::setrlimit(
        rustix::process::Resource::Nofile,
        rustix::process::Rlimit { current: files.maximum, ..files },
    )?;
    let url = std::env::var("SKILLCELL_DATABASE_URL").context("set SKILLCELL_DATABASE_URL to an empty database")?;
    let store = Store::open(Database::new(&url, None)?).await?;
    let length = Duration::from_secs(std::env::var("SECONDS_EACH").map_or(Ok(120), |seconds| seconds.parse())?);
    let given: Vec<u32> = std::env::args().flat_map(|argument| argument.parse()).collect();
    println!(
        "| machines | events a second | p50, ms | p99, ms | worst, ms | both instances' memory at each quarter, MB |\n|---|---|---|---|---|---|"
    );
    for run in if given.is_empty() { &[100, 2000, 1000, 2000][..] } else { &given }.chunks_exact(2) {
        measure(&store, run[0], run[1], length).await?;
    }
    Ok(())
}
