//! Seeded properties of grants, matching and redaction, each against a plain reference.

mod fixtures;

use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use fixtures::{Rules, WORKSPACE};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use skillcell_format::{PathRule, Permissions, ToolPermissions, wildcard_matches};
use skillcell_policy::{Binding, Gate, Gates, Mandate, Mode, NetRule, Risk, Secret, Secrets, Sight};
use url::Url;

/// Few names, some the start of others, so that paths and rules often nearly match.
fn path() -> impl Strategy<Value = String> {
    vec(select(&["a", "ab", "b"][..]), 0..4).prop_map(|names| format!("./{}", names.join("/")))
}

fn paths() -> impl Strategy<Value = Vec<PathRule>> {
    vec(path().prop_map(|path| path.parse().unwrap()), 0..3)
}

fn net_rules() -> impl Strategy<Value = Vec<NetRule>> {
    vec(
        r"(GET |POST |GET,POST |)https://(a\.test|\*\.test|\*)(:\*)?(|/x|/x/\*)".prop_map(|rule| rule.parse().unwrap()),
        0..4,
    )
}

fn permissions() -> impl Strategy<Value = Permissions> {
    (paths(), paths(), net_rules()).prop_map(|(read, write, net)| Permissions {
        read,
        write,
        net,
        ..Default::default()
    })
}

fn rules() -> impl Strategy<Value = Rules> {
    let tool = (option::of(paths()), option::of(paths()), option::of(net_rules()))
        .prop_map(|(read, write, net)| ToolPermissions { read, write, net, ..Default::default() });
    let added = prop_oneof![Just(Permissions::default()), permissions()];
    (permissions(), permissions(), added, tool, select(&[Mode::Plan, Mode::Ask, Mode::Auto, Mode::Full][..])).prop_map(
        |(declared, approved, added, tool, mode)| Rules { declared, approved, added, tool, mode, mandate: None },
    )
}

fn covers(rules: &[PathRule], path: &str) -> bool {
    rules.iter().any(|rule| *rule == PathRule::workspace() || format!("{path}/").starts_with(&format!("./{rule}/")))
}

fn secrets(values: &[&str]) -> Secrets {
    let bind = |(value, index): (&&str, u8)| Binding {
        name: format!("K{index}").parse().unwrap(),
        value: Secret::new(value).unwrap(),
        hosts: Vec::new(),
        url_parts: Vec::new(),
    };
    Secrets::new(values.iter().zip(0..).map(bind).collect())
}

const SECRET: &str = "[a-zA-Z0-9]{4}[ -~é密]{4,20}[a-z]";

proptest! {
    #![proptest_config(ProptestConfig { cases: 512, rng_seed: RngSeed::Fixed(20_261_225), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_grant_allows_exactly_the_paths_that_every_layer_allows(rules in rules(), paths in vec(path(), 8)) {
        let (grant, Rules { declared, approved, added, tool, mode, .. }) = (rules.grant(), &rules);
        for path in &paths {
            let reads = |layer: &Permissions| covers(&layer.read, path) || covers(&layer.write, path);
            let by_tool = |narrowing: &Option<Vec<PathRule>>| narrowing.as_ref().is_none_or(|rules| covers(rules, path));
            let write = ((covers(&declared.write, path) && covers(&approved.write, path)) || covers(&added.write, path)) && by_tool(&tool.write);
            let read = write || (((reads(declared) && reads(approved)) || reads(added)) && by_tool(&tool.read));
            let path: PathBuf = Path::new(WORKSPACE).join(path).components().collect();
            prop_assert_eq!(grant.check_read(&path).is_ok(), read);
            prop_assert_eq!(grant.sight(&path) == Sight::Full, read);
            prop_assert_eq!(grant.check_write(&path).is_ok(), write && *mode != Mode::Plan);
            prop_assert!(grant.check_write(&path).is_err() || grant.risk() >= Risk::Write);
        }
    }

    #[test]
    fn a_grant_allows_exactly_the_requests_that_every_layer_allows(
        rules in rules(), method in "GET|POST", urls in vec(r"https://(a|b)\.test(|:444)(/|/x|/x/y)", 8),
    ) {
        let (grant, Rules { declared, approved, added, tool, mode, .. }) = (rules.grant(), &rules);
        for url in urls.iter().map(|url| Url::parse(url).unwrap()) {
            let any = |rules: &Vec<NetRule>| rules.iter().any(|rule| rule.allows(&method, &url));
            let expected = ((any(&declared.net) && any(&approved.net)) || any(&added.net)) && tool.net.as_ref().is_none_or(any) && (*mode != Mode::Plan || method == "GET");
            prop_assert_eq!(grant.check_request(&method, &url, false).is_ok(), expected);
            let least = if method == "GET" { Risk::Egress } else { Risk::External };
            prop_assert!(!expected || grant.risk() >= least);
        }
    }

    #[test]
    fn a_mandate_only_narrows(
        rules in rules(), other in rules(), is_listed: bool, paths in vec(path(), 8), urls in vec(r"https://(a|b)\.test(|/x)", 4),
    ) {
        let rules = Rules { added: rules.added.with(&Permissions { write: vec!["/elsewhere".parse().unwrap()], ..Permissions::default() }), ..rules };
        let mandate = Mandate { mode: other.mode, skills: (!is_listed).then(Vec::new), hosts: other.added.net, commands: false, agent: None };
        let (free, held) = (rules.grant(), Rules { mandate: Some(mandate.clone()), ..rules.clone() }.grant());
        let may_change = is_listed && mandate.mode != Mode::Plan;
        for path in paths.iter().map(|path| Path::new(WORKSPACE).join(path).components().collect::<PathBuf>()) {
            prop_assert_eq!(held.check_read(&path).is_ok(), free.check_read(&path).is_ok() && is_listed);
            prop_assert_eq!(held.check_write(&path).is_ok(), free.check_write(&path).is_ok() && may_change);
        }
        prop_assert!(held.check_read("/elsewhere".as_ref()).is_err());
        for url in urls.iter().map(|url| Url::parse(url).unwrap()) {
            let is_mandated = may_change && mandate.hosts.iter().any(|rule| rule.allows("POST", &url));
            prop_assert_eq!(held.check_request("POST", &url, false).is_ok(), free.check_request("POST", &url, false).is_ok() && is_mandated);
        }
    }

    #[test]
    fn a_path_rule_says_truly_whether_it_stays_in_the_workspace(written in r"(/|~/|)((a|\.|\.\.|~|)[/\\]){0,5}(a|\.\.|~)") {
        let rule: PathRule = written.parse().unwrap();
        let place = rule.locate("/1/2/3/4/5/6/work".as_ref(), "/home/user".as_ref());
        prop_assert_eq!(rule.is_in_workspace(), place.starts_with("/1/2/3/4/5/6/work"));
        prop_assert_eq!(rule.to_string().parse::<PathRule>().unwrap(), rule);
    }

    #[test]
    fn a_gate_holds_at_any_depth_and_in_any_case(above in path(), gated in r"(?i)\.env|\.envrc|\.ssh|\.config/gcloud|\.kube", below in path()) {
        let gates = Gates::new(&[], "config.toml".as_ref());
        let above = Path::new(WORKSPACE).join(above);
        prop_assert!(gates.hides(&above.join(gated).join(&below)));
        prop_assert!(gates.on(&above.join(below)).is_none());
    }

    #[test]
    fn a_name_that_the_index_lets_through_is_as_hidden_as_its_folder(
        names in vec(r"(?i)a|\.env|\.env\.example|\.env\.x|\.config|gcloud|\.ssh|id_rsa|x\.pem|target", 1..4),
    ) {
        let mut gates = Gates::new(&[Path::new(WORKSPACE).join("a/a")], "config.toml".as_ref());
        gates.add_link(Path::new(WORKSPACE).join(".config"), Path::new(WORKSPACE).join("target"));
        let path = Path::new(WORKSPACE).join(names.join("/"));
        let is_caught = gates.gate_index_from(Gate::Hidden).catches(&path);
        prop_assert!(is_caught || gates.hides(&path) == gates.hides(path.parent().unwrap()));
    }

    #[test]
    fn wildcards_match_as_a_regular_expression_would(pattern in r"[ab*]{0,6}", text in "[ab]{0,7}") {
        let reference = regex::Regex::new(&format!("^{}$", pattern.replace('*', ".*"))).unwrap();
        prop_assert_eq!(wildcard_matches(pattern.as_bytes(), text.as_bytes()), reference.is_match(&text));
    }

    #[test]
    fn a_host_rule_matches_whole_labels_only(host in r"((a|api|xapi|API)\.){0,2}(x?example\.test|example\.test\.a)\.?") {
        let (url, name) = (Url::parse(&format!("https://{host}/")).unwrap(), host.trim_end_matches('.').to_lowercase());
        let allows = |rule: &str| rule.parse::<NetRule>().unwrap().allows("GET", &url);
        prop_assert_eq!(allows("https://api.example.test"), name == "api.example.test");
        prop_assert_eq!(allows("https://*.example.test"), name.ends_with(".example.test"));
    }

    #[test]
    fn no_reading_of_an_allowed_path_leaves_the_rule(path in r"/v1(/(a|v1|\.|\.\.|%2e%2E|%252e%252e|\.\.%2f|\.\.%5c|\.\.;x|)){0,5}") {
        let (rule, url) = ("https://a.test/v1/*".parse::<NetRule>().unwrap(), Url::parse(&format!("https://a.test{path}")).unwrap());
        // The most careless server: it decodes twice, takes `\` for `/`, and drops `;` parameters.
        let decode = |text: &str| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
        let careless = url.join(&decode(&decode(url.path())).replace(";x", "")).ok();
        let is_inside = careless.is_some_and(|url| url.path().starts_with("/v1/"));
        prop_assert!(!rule.allows("GET", &url) || is_inside);
        prop_assert!(!is_inside || rule.may_cover("GET", &url));
    }

    #[test]
    fn a_rule_reads_back_from_its_own_text(written in r"(get |POST,GET |)(https?://|)(\*|\*\.a\.test|Ä\.test|\[::1\]|0x7f\.1)(|:80|:443|:\*)(/(a|\*|%20|%2541|é)){0,3}") {
        let rule: NetRule = written.parse().unwrap();
        prop_assert_eq!(rule.to_string().parse::<NetRule>().unwrap(), rule);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(20_261_225), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_secret_is_redacted_in_each_encoding_wherever_the_chunks_are_cut(secret in SECRET, before in "[#-&\n]{0,9}", after in "[#-&\n]{0,9}", chunk in 1..40usize) {
        let (secrets, around) = (secrets(&[&secret]), format!("{before}{secret}{after}"));
        let escaped = |text: &str| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
        let form: String = url::form_urlencoded::byte_serialize(around.as_bytes()).collect();
        for text in [around.clone(), escaped(&around), escaped(&escaped(&around)), escaped(&form), form, STANDARD.encode(&around), URL_SAFE_NO_PAD.encode(&around), escaped(&STANDARD.encode(&around))] {
            let whole = secrets.redactor().text(text.clone());
            prop_assert_eq!(whole.matches("skillcell-K0-placeholder").count(), 1, "{}", whole);
            prop_assert!(whole.len() - "skillcell-K0-placeholder".len() <= text.len() - secret.len());

            let mut stream = secrets.redactor().stream();
            let pushed: Vec<u8> = text.as_bytes().chunks(chunk).flat_map(|chunk| stream.push(chunk)).collect();
            prop_assert_eq!([pushed, stream.finish()].concat(), whole.into_bytes());
        }
    }

    #[test]
    fn redaction_changes_nothing_else_even_if_one_secret_holds_another(secret in SECRET, filler in "[#-&\n]{1,400}", chunk in 1..90usize) {
        let longer = format!("{secret}-and-more");
        let mut stream = secrets(&[&secret, &longer]).redactor().stream();
        let text = [&*filler, &longer, &filler, &secret, &secret].concat();
        let pushed: Vec<u8> = text.as_bytes().chunks(chunk).flat_map(|chunk| stream.push(chunk)).collect();
        let expected = format!("{filler}skillcell-K1-placeholder{filler}skillcell-K0-placeholderskillcell-K0-placeholder");
        prop_assert_eq!([pushed, stream.finish()].concat(), expected.into_bytes());
    }
}

#[test]
fn a_denied_path_is_covered_with_a_semicolon_or_spare_slashes_in_it() {
    for (rule, path) in [("/*.zip", "/a;b.zip"), ("/*.zip", "/a;b.ZIP"), ("/*/*/keys", "///keys")] {
        let rule: NetRule = format!("https://a.test{rule}").parse().unwrap();
        assert!(rule.may_cover("GET", &Url::parse(&format!("https://a.test{path}")).unwrap()), "{rule} and {path}");
    }
}
