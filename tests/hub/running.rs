//! Running a hub: its database, its readiness, its draining and its version.

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustix::process::Signal;
use serde_json::{Value, json};

use super::cluster::{Cluster, eventually, follow_to_end, until};
use crate::harness::{Client, Latch, Model, Postgres, Reply, Served, Server, Turn, World};

#[test]
fn sigterm_drains_an_instance_and_its_machine_and_its_client_go_on_at_the_other() {
    let (mut cluster, latch) = (Cluster::start(2, &["--drain", "3s"]), Latch::default());
    let held = latch.clone();
    let model = Model::deciding(move |_| {
        held.wait();
        Turn::says("Done.")
    });
    let machine = cluster.machine(World::new(), &model.flags());
    let holds = |url: &String| Client::new(url).get("/metrics").body.contains("skillcell_hub_machines 1\n");
    let holder = cluster.urls.iter().position(holds).unwrap();
    let client = cluster.owner.at(&cluster.urls[holder]);
    let session = machine.task(&client, "Look", "plan");
    let (_, stream) = client.open("GET", &format!("{session}/events"), b"").unwrap();

    assert_eq!(client.get("/readyz").status, 200);
    cluster.hubs[holder].signal(Signal::TERM);
    eventually("draining", || client.get("/readyz").body.contains("draining").then_some(()));
    assert_eq!([client.get("/healthz").status, client.get(&session).status], [200; 2]);
    let mut seen = Vec::from_iter(Served::read_events(stream));
    assert_eq!(cluster.hubs[holder].end(Signal::TERM), Some(0));

    latch.open();
    until(&cluster.owner, &session, |info| info["state"] == "finished");
    seen.extend(follow_to_end(&cluster.owner, &session, seen.len()));
    assert_eq!(seen, machine.own_events(&session));
}

#[test]
fn instance_is_not_ready_without_its_database_and_recovers_by_itself() {
    let mut cluster = Cluster::start(1, &[]);
    let machine = cluster.machine(World::new(), &[]);
    cluster.postgres.kill();
    let [ready, listed] = ["/readyz", "/hub/machines"].map(|route| cluster.owner.get(route));
    assert_eq!([ready.status, listed.status, cluster.owner.get("/healthz").status], [503, 503, 200]);
    cluster.postgres.revive();
    until(&cluster.owner, "/readyz", Value::is_object);
    until(&cluster.owner, &machine.route("/v1/server"), Value::is_object);
}

#[test]
fn other_version_of_the_protocol_or_of_the_tables_is_a_clear_error() {
    let cluster = Cluster::start(1, &[]);
    let newer = Client::new(&cluster.front).with("skillcell-relay", "99");
    let refused = newer.post("/hub/enrol", json!({"code": cluster.code("enrol"), "name": "new"}));
    assert!(
        refused.status == 426 && refused.body.contains("version 99") && refused.body.contains("upgrade the hub"),
        "{refused:?}"
    );

    let (world, body) = (World::new(), refused.body);
    let older_hub = Server::new(move |_| Reply { status: 426, ..Reply::ok(body.clone()) });
    world.run(&["serve", "--hub", &older_hub.url, "--code", "X"]).exits(2).says("upgrade the hub");
    world
        .run(&["serve", "--hub", &Server::answering("<html>").url, "--code", "X"])
        .exits(2)
        .says("not as a Skillcell hub does");

    cluster.postgres.sql("INSERT INTO skillcell_migrations SELECT max(version) + 1 FROM skillcell_migrations");
    cluster.hubs[0].world.run(&["hub", "--listen", "0"]).exits(2).says("upgrade Skillcell");
}

#[test]
fn tls_to_the_database_checks_its_certificate_and_no_error_shows_the_password() {
    let world = World::new();
    let authority = |name: &str| {
        let mut params = CertificateParams::new([]).unwrap();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, name);
        let issuer = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
        (world.write(name, issuer.pem()), issuer)
    };
    let ((right, issuer), (wrong, _), key) =
        (authority("right.pem"), authority("wrong.pem"), KeyPair::generate().unwrap());
    let certificate = CertificateParams::new(["localhost".to_owned()]).unwrap().signed_by(&key, &issuer).unwrap();
    let (certificate, key) =
        (world.write("server.pem", certificate.pem()), world.write("server.key", key.serialize_pem()));
    world.as_user("chmod 600 server.key");
    let postgres =
        Postgres::start(&["ssl=on".to_owned(), format!("ssl_cert_file={certificate}"), format!("ssl_key_file={key}")]);

    let pair = |host: &str, query: &str, flags: &[&str]| {
        let url = format!("postgres://hub:made-up-password@{host}:{}/postgres{query}", postgres.port);
        world.run(&[&["hub", "--database-url", &url, "pair"], flags].concat()).never_shows("made-up-password")
    };
    pair("localhost", "?sslmode=verify-full", &["--database-ca", &right]).ok().prints("Code: ");
    pair("localhost", "", &["--database-ca", &wrong]).exits(2).says("certificate");
    pair("127.0.0.1", "", &["--database-ca", &right]).exits(2).says("certificate");
    pair("localhost", "?sslmode=require", &[]).exits(2).says("certificate");
    pair("localhost", "?sslmode=sometimes", &[]).exits(2).says("sslmode");
    pair("localhost", "", &["--database-ca", &key]).exits(2).says("no certificate");
    world.run(&["hub"]).exits(2).says("--database-url");
}
