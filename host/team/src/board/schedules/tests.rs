//! Schedules on a fake clock. Berlin's clocks skip 02:00 to 03:00 on 2027-03-28, and repeat that hour on 2027-10-31.

use jiff::{SignedDuration, Timestamp};
use skillcell_policy::{Mandate, Mode};
use tempfile::TempDir;

use crate::{Board, NewSchedule, When};

struct Clock {
    folder: TempDir,
    board: Board,
    now: Timestamp,
    /// Whether each run ends at once.
    runs_end: bool,
}

impl Clock {
    fn with(when: When, start: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let (board, now) = (Board::open(folder.path()).unwrap(), start.parse().unwrap());
        let mandate = Mandate { mode: Mode::Plan, skills: None, hosts: Vec::new(), commands: false, agent: None };
        let new = NewSchedule {
            when,
            zone: Some("Europe/Berlin".to_owned()),
            task: "Look".to_owned(),
            workspace: "/work".into(),
            mandate,
        };
        board.add_schedule(new, now).unwrap();
        Self { folder, board, now, runs_end: true }
    }

    fn cron(cron: &str, start: &str) -> Self {
        Self::with(When::Cron(cron.to_owned()), start)
    }

    /// Ticks every 30 seconds, and returns the day and the time in UTC of each ticket that opens.
    fn run_until(&mut self, end: &str) -> Vec<String> {
        let mut fired = Vec::new();
        while self.now <= end.parse().unwrap() {
            if self.runs_end {
                self.board
                    .with(|tables| tables.run("UPDATE tickets SET state = 'idle' WHERE state = 'queued'", []))
                    .unwrap();
            }
            let count = || self.board.tickets(1).unwrap().first().map_or(0, |last| last.id);
            let before = count();
            self.board.fire_schedules(self.now, 1000).unwrap();
            fired.extend((before..count()).map(|_| self.now.strftime("%d %H:%M").to_string()));
            self.now += SignedDuration::from_secs(30);
        }
        fired
    }

    /// The server is down, or the clock is set, until this time.
    fn jump_to(&mut self, time: &str) {
        (self.board, self.now) = (Board::open(self.folder.path()).unwrap(), time.parse().unwrap());
    }
}

#[test]
fn time_that_the_clocks_skip_runs_once_straight_after() {
    let mut clock = Clock::cron("30 2 * * *", "2027-03-27T00:00Z");
    assert_eq!(clock.run_until("2027-03-29T03:00Z"), ["27 01:30", "28 01:00", "29 00:30"]);
}

#[test]
fn time_that_the_clocks_repeat_runs_once() {
    for cron in ["30 2 * * *", "30 2,23 30,31,1 * *"] {
        let fired = Clock::cron(cron, "2027-10-30T22:00Z").run_until("2027-10-31T12:00Z");
        assert_eq!(fired, ["31 00:30"], "{cron}");
    }
    assert_eq!(Clock::cron("0 9 * * *", "2027-10-30T00:00Z").run_until("2027-10-31T12:00Z"), ["30 07:00", "31 08:00"]);
}

#[test]
fn interval_goes_on_evenly_through_a_clock_change() {
    let fired = Clock::cron("0 * * * *", "2027-10-30T22:30Z").run_until("2027-10-31T02:30Z");
    assert_eq!(fired, ["30 23:00", "31 00:00", "31 01:00", "31 02:00"]);
}

#[test]
fn downtime_is_caught_up_with_one_run() {
    let mut clock = Clock::cron("0 * * * *", "2027-03-27T00:30Z");
    assert_eq!(clock.run_until("2027-03-27T01:30Z"), ["27 01:00"]);
    clock.jump_to("2027-03-30T07:20Z");
    assert_eq!(clock.run_until("2027-03-30T08:30Z"), ["30 07:20", "30 08:00"]);
}

#[test]
fn clock_that_is_set_back_fires_nothing_again() {
    let mut clock = Clock::cron("0 * * * *", "2027-01-05T09:59Z");
    assert_eq!(clock.run_until("2027-01-05T10:05Z"), ["05 10:00"]);
    clock.jump_to("2027-01-05T08:30Z");
    assert_eq!(clock.run_until("2027-01-05T11:05Z"), ["05 11:00"]);
}

#[test]
fn run_that_has_not_ended_is_not_overlapped() {
    let mut clock = Clock { runs_end: false, ..Clock::cron("*/10 * * * *", "2027-01-05T10:01Z") };
    assert_eq!(clock.run_until("2027-01-05T10:35Z"), ["05 10:10"]);
    assert!(
        clock.board.events(1).unwrap()[0].why.as_ref().unwrap().ends_with("11:30:00+01:00, but ticket 1 has not ended")
    );
    clock.runs_end = true;
    assert_eq!(clock.run_until("2027-01-05T10:45Z"), ["05 10:40"]);
}

#[test]
fn one_off_runs_once_even_if_late() {
    let mut clock = Clock::with(When::At("2027-07-01 09:00".to_owned()), "2027-07-01T06:00Z");
    assert_eq!(clock.board.schedules().unwrap()[0].next.as_deref(), Some("2027-07-01T09:00:00+02:00"));
    assert!(clock.run_until("2027-07-01T06:59Z").is_empty());
    clock.jump_to("2027-07-03T12:00Z");
    assert_eq!(clock.run_until("2027-07-03T13:00Z"), ["03 12:00"]);
    assert_eq!(clock.board.schedules().unwrap()[0].next, None);
}
