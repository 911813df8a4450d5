//! `chat`.

use serde_json::json;

use super::{events, write};
use crate::harness::{Latch, Model, Reply, Server, Terminal, Turn, Wire, World, messages};

#[test]
fn ctrl_c_cancels_the_running_tool_and_keeps_the_session() {
    let world = World::with_probe(&[]);
    world.config("[limits]\ntimeout = '5m'\n[agent]\nbackground_after = '1h'");
    let spin = Turn::calls("probe__spin", "{}").and("files__write", json!({"path": "a.txt", "content": "x"}));
    let model = Model::new(vec![spin, Turn::says("Still here.")]);
    let mut terminal = world.terminal(&[&["chat"], &model.flags()[..]].concat());
    terminal.wait_for("you> ");
    terminal.type_line("Spin");
    terminal.wait_for("> probe__spin");
    terminal.interrupt();
    terminal.wait_for("you> ");
    terminal.type_line("Are you there?");
    terminal.wait_for("you> ");
    terminal.finish().ok().prints("Still here.").says("skillcell chat --resume");
    assert_eq!(model.last("user"), ["Spin", "Are you there?"]);
    assert!(model.results().iter().all(|result| result.contains("cancelled")) && !world.exists("a.txt"));
}

#[test]
fn piped_lines_are_tasks_in_one_session_each_in_its_mode() {
    let world = World::new();
    let model =
        Model::new(vec![write("a.txt", "x"), Turn::says("No."), write("b.txt", "x"), Turn::says("I wrote b.txt.")]);
    let arguments = [&["chat", "--perm", "plan"], &model.flags()[..]].concat();
    world
        .run_with_input(&arguments, "\u{feff}First\r\n\r\n/perm auto\r\nSecond\r\n/exit\r\nThird\r\n")
        .ok()
        .says("verified: b.txt");
    assert!(!world.exists("a.txt") && model.last("user") == ["First", "Second"]);
    assert_eq!(events(&world, "start").iter().map(|start| &start["mode"]).collect::<Vec<_>>(), ["plan", "auto"]);
}

#[test]
fn an_earlier_tasks_file_is_no_work_of_this_one() {
    let claim = Turn::says("I wrote a.txt.");
    let model = Model::new(vec![write("a.txt", "x"), claim.clone(), claim, Turn::says("I wrote a.txt earlier.")]);
    let run = World::new().run_with_input(&[&["chat"], &model.flags()[..]].concat(), "Write it\nWhat did you do?\n");
    run.ok().says("not verified: a.txt was not written in this task");
}

#[test]
fn a_mode_that_is_typed_during_a_task_holds_for_the_next() {
    let (world, latch) = (World::new(), Latch::default());
    let held = latch.clone();
    let model = Model::deciding(move |request| {
        held.wait();
        if messages(request, "assistant").len() == 1 { write("a.txt", "x") } else { Turn::says("Done.") }
    });
    let mut terminal = world.terminal(&[&["chat", "--perm", "full"], &model.flags()[..]].concat());
    terminal.type_line("First");
    world.wait_until(|| model.requests().len() == 1);
    terminal.type_line("\x1b[A/perm pl\x1b[1;5Dan");
    terminal.wait_for("when this task ends");
    latch.open();
    terminal.wait_for("you> ");
    terminal.type_line("Second");
    terminal.finish().ok().says("the mode `plan` only reads");
    assert!(!world.exists("a.txt") && model.last("user") == ["First", "Second"]);
}

/// Waits for the task's cost, and then for the editor to take the terminal again.
fn wait_for_prompt(terminal: &mut Terminal) -> String {
    terminal.wait_for("received") + &terminal.wait_for("you> ")
}

#[test]
fn the_prompt_edits_recalls_pastes_and_completes() {
    let (world, model) = (World::new(), Model::new(vec![Turn::says("Done.")]));
    world.write("reports/sales-2026.csv", "");
    let chat = || Terminal::whole(world.command(&[&["chat"], &model.flags()[..]].concat()));
    let mut terminal = chat();
    terminal.wait_for("you> ");
    for keys in
        ["Red it\x1b[D\x1b[D\x1b[D\x1b[Da\r", "\x1b[A again\r", "\x1b[200~one\n/two\x1b[201~\r", "Sum rep\tsa\t\r"]
    {
        terminal.press(keys);
        assert!(!wait_for_prompt(&mut terminal).contains("^["));
    }
    terminal.press("never sent\x03");
    terminal.wait_for("\n\r\n");
    terminal.wait_for("you> ");
    terminal.press("/ski\t\r");
    terminal.wait_for("/office");
    terminal.wait_for("you> ");
    terminal.finish().ok();
    assert_eq!(model.last("user"), ["Read it", "Read it again", "one\n/two", "Sum reports/sales-2026.csv"]);

    let mut later = chat();
    later.wait_for("you> ");
    later.press("\x1b[A\x1b[A\r");
    wait_for_prompt(&mut later);
    later.finish().ok();
    assert_eq!(model.last("user"), ["Sum reports/sales-2026.csv"]);
}

#[test]
fn a_terminal_shows_markdown_results_and_a_running_count() {
    let read = Turn::calls("files__read", json!({"path": "a.txt"}));
    let (world, model) = (World::new(), Model::new(vec![read, Turn::says("# Found\n\n- **five** lines\x1b[2J")]));
    world.write("a.txt", "1\n2\n3\n4\n5\n");
    let mut terminal = Terminal::whole(world.command(&[&["chat"], &model.flags()[..]].concat()));
    terminal.wait_for("you> ");
    terminal.press("Read\r");
    let shown = wait_for_prompt(&mut terminal);
    for part in [
        "│ 3\n  │ … and 2 more",
        "\x1b[1mFound\x1b[22m\n",
        "• \x1b[1mfive\x1b[22m lines\\u{1b}[2J",
        "(2000 tokens sent, 40 received)",
    ] {
        assert!(shown.contains(part), "{part:?} is not in {shown:?}");
    }
    terminal.press("Again\r");
    assert!(wait_for_prompt(&mut terminal).contains("; 3060 so far)"));
    terminal.finish().ok();
}

#[test]
fn undo_goes_back_a_task_at_a_time_and_the_model_is_told() {
    let turns = [write("a.txt", "x"), Turn::says("Done."), write("b.txt", "x"), Turn::says("Done.")];
    for (undos, left) in [("/undo\n", [true, false]), ("/undo\n/undo\n", [false, false])] {
        let (world, model) = (World::new(), Model::new(turns.to_vec()));
        let input = format!("First\nSecond\nOnly talk\n{undos}And now?\n");
        world.run_with_input(&[&["chat"], &model.flags()[..]].concat(), &input).ok().prints("undone: write");
        assert_eq!([world.exists("a.txt"), world.exists("b.txt")], left);
        let said = model.last("user").concat();
        assert!(said.contains("The user has undone 1 of your changes"), "{said}");
    }
}

#[test]
fn an_unknown_command_is_not_sent_and_the_known_ones_act() {
    let (world, model) = (World::new(), Model::new(vec![Turn::says("Done.")]));
    let input = "/help\n/modle big\nFirst\n/model ollama/x\n/model openai/other\n/etc/hosts is what?\n/clear\nFresh\n";
    let run = world.run_with_input(&[&["chat"], &model.flags()[..]].concat(), input);
    run.exits(1).says("there is no command or skill /modle").says("/undo").says("this is a new session");
    let sent: Vec<_> = model
        .requests()
        .iter()
        .map(|request| (request["model"].clone(), messages(request, "user").join("|")))
        .collect();
    let wanted = [("scripted", "First"), ("other", "First|/etc/hosts is what?"), ("other", "Fresh")];
    assert_eq!(sent, wanted.map(|(model, said)| (json!(model), said.to_owned())));
}

#[test]
fn the_first_run_offers_what_is_there_and_saves_the_choice() {
    let mut world = World::new();
    let ollama = Server::new(|request| match &*request.target {
        "/api/tags" => Reply::json(
            200,
            json!({"models": [{"name": "embedder", "capabilities": ["embedding"]}, {"name": "qwen3:4b"}]}),
        ),
        _ => Turn::says("Hello.").reply(Wire::Ollama),
    });
    world
        .environment
        .extend([("OLLAMA_HOST".into(), ollama.authority().into()), ("GROQ_API_KEY".into(), "made-up-key".into())]);
    world.config("# Mine.\n[agent]\nmax_steps = 9\n");
    let mut terminal = world.terminal(&["run", "Greet"]);
    let offers = terminal.wait_for("Type a number");
    assert!(
        offers.contains("1. groq/") && offers.contains("2. ollama/qwen3:4b") && !offers.contains("embedder"),
        "{offers}"
    );
    terminal.type_line("2");
    terminal.finish().ok().prints("Hello.").never_shows("made-up-key");
    assert!(world.read("../state/config.toml").starts_with("# Mine.\n[agent]\nmax_steps = 9\n"));
    world.run(&["run", "Greet"]).ok().prints("Hello.");
}
