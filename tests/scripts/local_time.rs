//! The user's time zone, as scripts and the model learn it.

use std::process::Command;

use crate::harness::{Model, Turn, World, messages};

#[test]
fn python_and_javascript_have_the_users_time_zone() {
    let scripts = [
        ("a.py", "import datetime\nprint(datetime.datetime.fromtimestamp(1720000000).hour)"),
        ("a.js", "console.log(new Date(1720000000000).getHours())"),
    ];
    let world = World::with_scripts(&scripts, &[]);
    for (script, _) in scripts {
        let output = world.command(&["exec", "tools", script]).env("TZ", "Europe/Berlin").output().unwrap();
        assert_eq!(output.stdout, b"11\n", "{}", String::from_utf8_lossy(&output.stderr));
    }
}

#[test]
fn the_model_is_told_the_local_date() {
    // These are 26 hours apart, so at any moment one of them differs from UTC in its date.
    for zone in ["EAST-14", "WEST12"] {
        let today = || String::from_utf8(Command::new("date").arg("+%F").env("TZ", zone).output().unwrap().stdout);
        let (world, model, before) = (World::new(), Model::new(vec![Turn::says("Done.")]), today().unwrap());
        assert!(world.command(&model.arguments(&[])).env("TZ", zone).output().unwrap().status.success());
        let prompt = messages(&model.requests()[0], "system").concat();
        assert!([before, today().unwrap()].iter().any(|date| prompt.contains(&format!("Today is {}.", date.trim()))));
    }
}
