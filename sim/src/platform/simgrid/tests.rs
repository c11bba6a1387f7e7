//! What the reader makes of small files, sound and faulty.

use std::collections::BTreeMap;

use serde_json::Value;

use super::*;
use crate::base::random::Streams;
use crate::engine::{Engine, Step};

fn platform(routing: &str, body: &str) -> Result<Platform, String> {
    let text = format!(
        "<platform version='4.1'><zone id='z' routing='{routing}'>\n{body}</zone></platform>"
    );
    let files = BTreeMap::from([("in/p.txt".to_owned(), "# load\r\n0 1\r\n2 -1\r\n".to_owned())]);
    read(Source::new("p.xml", text), "in/p.xml", &files).map_err(|error| error.to_string())
}

fn route(platform: &Platform, from: &str, to: &str) -> Result<String, String> {
    let ([from, to], mut links) =
        ([from, to].map(|name| platform.find_host(name).unwrap()), vec![]);
    platform.require_route(from, to, &mut links).map_err(|error| error.to_string())?;
    Ok(links.iter().map(|&link| platform.link_name(link)).collect::<Vec<_>>().join(" "))
}

const CHAIN: &str = "<host id='a' speed='1f'/><host id='b' speed='1f'/><host id='c' speed='1f'/>
    <link id='x' bandwidth='1Bps' sharing_policy='SPLITDUPLEX'/><link id='y' bandwidth='1Bps'/>
    <route src='a' dst='b'><link_ctn id='x' direction='UP'/></route>
    <route src='b' dst='c'><link_ctn id='y'/></route>";

#[test]
fn floyd_chains_routes_and_the_way_back_turns_split_links_round() {
    let platform = platform("Floyd", CHAIN).unwrap();
    assert_eq!(route(&platform, "a", "c").unwrap(), "x_UP y");
    assert_eq!(route(&platform, "c", "a").unwrap(), "y x_DOWN");
}

#[test]
fn a_missing_route_names_the_tag_to_add() {
    assert_eq!(
        route(&platform("Full", CHAIN).unwrap(), "a", "c").unwrap_err(),
        r#"p.xml:1:25: there is no route from `a` to `c`; add <route src="a" dst="c"> to the zone `z`"#
    );
}

#[test]
fn tags_without_effect_are_named() {
    let platform =
        platform("Full", "<host id='a' speed='1f,2f' pstate='1'><disk/></host>").unwrap();
    assert_eq!(platform.warnings, ["p.xml: gridsched makes no use of <disk>"]);
    assert_eq!(platform.hosts[0].speed, 2.0);
}

#[test]
fn faults_have_a_place_and_a_remedy() {
    let cluster = |more: &str| format!("<cluster id='c' speed='1f' bw='1Bps' {more}/>");
    let wired = |kind: &str, parameters: &str| {
        cluster(&format!("topo_parameters='{parameters}' radical='0-7' topology='{kind}'"))
    };
    let too_many_links = "p.xml:2:38: the platform would have more than 8000000 links";
    for (body, start) in [
        ("<include file='a'/>", "p.xml:2:1: the tag <include> is not supported here; use one of"),
        (
            "<host id='a' sped='1f'/>",
            "p.xml:2:14: the attribute `sped` of <host> is not supported; did you mean `speed`?",
        ),
        ("<host id='a' speed='-1f'/>", "p.xml:2:14: a speed cannot be negative; try"),
        ("<host id='a' speed='1,5Gf'/>", "p.xml:2:14: the comma may mark decimals"),
        ("<host id='a' speed='1f' core='0'/>", "p.xml:2:25: `core` cannot be `0`; give"),
        ("<host id='a' speed='1f' speed_file='p.txt'/>", "in/p.txt:3:1: `-1` is not a fraction"),
        ("<host id='a' speed='1f' state_file='q'/>", "p.xml:2:25: cannot read `q`"),
        ("<router id='a'/><router id='a'/>", "p.xml:2:25: the name `a` is used twice"),
        ("<router id='a'/><route src='a' dst='b'/>", "p.xml:2:32: the zone `z` has no `b`"),
        ("<link id='l' bandwidth='1MB'/>", "p.xml:2:14: `MB` is not a unit for a bandwidth"),
        ("<zone id='v' routing='Wifi'/>", "p.xml:2:14: Wi-Fi is not supported"),
        ("<link id='l' sharing_policy='WIFI'/>", "p.xml:2:14: Wi-Fi is not supported"),
        ("<peer id='a'/>", "p.xml:2:1: <peer> does not belong here; put it in a zone with"),
        (
            "<host id='a' power='1f'/>",
            "p.xml:2:14: the attribute `power` of <host> is not supported; it is",
        ),
        ("<trace_connect trace='t' element='a'/>", "p.xml:2:16: there is no trace called `t`"),
        (
            "<trace id='t'>\r\n0 1\r\n  3 x</trace><host id='a' speed='1f'/><trace_connect trace='t' element='a'/>",
            "p.xml:4:3: `x` is not a state",
        ),
        ("<host id='a'", "p.xml:2:13: this is not valid XML"),
        ("", "p.xml:1:1: the platform has no hosts"),
        (&cluster("radical='0-4000000000'"), "p.xml:2:1: a platform can have at most"),
        (&cluster("radical='3-1'"), "p.xml:2:38: this is not a list of host numbers"),
        (&wired("TORUS", "2,0"), "p.xml:2:38: a torus needs the length of each dimension"),
        (&wired("TORUS", "3,3"), "p.xml:2:60: the topology has 9 hosts, and `radical` only 8"),
        (&wired("TORUS", &["9999999999"; 9].join(",")), too_many_links),
        (&wired("FAT_TREE", "3;4,2;1,2;1,2"), "p.xml:2:38: a fat tree needs its number of levels"),
        (&wired("FAT_TREE", "2;4,2;99999999999,99999999999;1,1"), too_many_links),
        (&wired("DRAGONFLY", "2;2;2;1"), "p.xml:2:38: a dragonfly needs its groups"),
        (&wired("DRAGONFLY", "4,1;1,1;2,1;1"), "p.xml:2:38: a group needs a router for each group"),
        (&wired("DRAGONFLY", "1,1;1,1;18446744073709551615,1;1"), too_many_links),
        (&"<zone>".repeat(100_000), "p.xml:2:374: elements can nest at most 64 deep"),
    ] {
        let message = platform("Full", body).unwrap_err();
        assert!(message.starts_with(start), "{message}");
    }
}

#[test]
#[ignore = "needs GRIDSCHED_DATA"]
fn profiles_give_the_states_that_simgrid_samples() {
    let folder = Path::new(&std::env::var_os("GRIDSCHED_DATA").unwrap()).join("platforms");
    let vectors = std::fs::read_to_string("../tests/vectors/platforms.json").unwrap();
    let (vectors, mut checked): (Value, _) = (serde_json::from_str(&vectors).unwrap(), 0);
    for case in vectors["platforms"].as_array().unwrap() {
        let Some(samples) = case["samples"].as_array() else { continue };
        let names = case["profiles"].as_array().unwrap().iter().chain([&case["file"]]);
        let text =
            |name: &str| (name.to_owned(), std::fs::read_to_string(folder.join(name)).unwrap());
        let files: BTreeMap<_, _> = names.map(|name| text(name.as_str().unwrap())).collect();
        let platform =
            read(files.read(case["file"].as_str().unwrap()).unwrap(), "", &files).unwrap();
        let mut engine = Engine::new(&platform, Streams { seed: 1, run: 0 });
        for sample in samples {
            engine.at(sample["at"].as_f64().unwrap(), ());
            while engine.next() != Some(Step::Event(())) {}
            let mut check = |name: &str, resource, off: &str, key: &str, latency_s: f64| {
                let is_off = sample[off].as_array().is_some_and(|off| off.contains(&name.into()));
                let capacity = engine.capacity(resource);
                assert_eq!(capacity == 0.0, is_off, "{name}: {sample}");
                assert!(
                    sample[key][name].as_f64().is_none_or(|want| want == capacity),
                    "{name}: {sample}"
                );
                assert!(sample["link_latency"][name].as_f64().is_none_or(|want| want == latency_s));
                checked += 1;
            };
            for host in platform.host_ids() {
                check(
                    platform.host_name(host),
                    Resource::Host(host),
                    "hosts_off",
                    "host_speed",
                    0.0,
                );
            }
            for link in (0..platform.links.len() as u32).map(LinkId) {
                let (name, latency_s) = (platform.link_name(link), engine.latency_s(&[link]));
                check(name, Resource::Link(link), "links_off", "link_bandwidth", latency_s);
            }
        }
    }
    assert!(checked > 200);
}
