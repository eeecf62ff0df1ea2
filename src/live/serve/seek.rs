//! Moving a running server's clock: the endpoint, and the client that calls it.

use std::path::Path;
use std::time::Duration;

use http::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::clock::{Clock, Speed};
use super::credentials::KubeconfigFile;
use super::request::Request;
use super::response::{Response, Status, respond};
use super::state::Server;
use crate::error::{Error, Result};
use crate::live::connection::{Kubeconfig, explain};
use crate::live::process::runtime;
use crate::object::tree::Tree;
use crate::object::{Time, parse_duration};
use crate::trace::Moment;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// What is left out stays as it is.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ClockSetting {
    at: Option<String>,
    speed: Option<f64>,
}

pub(super) fn answer(server: &Server, request: &Request) -> Result<Response, Status> {
    let mut state = server.state();
    let refused = |error: Error| Status::bad_request(error);
    match request.method {
        Method::GET => {}
        Method::PUT => {
            let ClockSetting { at, speed } = ClockSetting::deserialize(request.tree()?).map_err(Status::bad_request)?;
            let speed = speed.map(Speed::try_from).transpose().map_err(refused)?;
            at.into_iter()
                .try_for_each(|moment| {
                    let moment = moment_from(&moment, state.time())?;
                    state.seek(moment)
                })
                .map_err(refused)?;
            speed.into_iter().for_each(|speed| state.set_speed(speed));
        }
        _ => return Err(Status::not_allowed("the clock takes GET and PUT")),
    }
    let (time, speed) = (state.time(), state.clock.speed);
    Ok(respond(200, json!({"time": time, "speed": f64::from(speed), "message": Clock::new(time, speed).to_string()})))
}

/// As `--at` reads it, or as in `now+5m` so long after `now`.
fn moment_from(text: &str, now: Time) -> Result<Moment> {
    text.strip_prefix("now+").map_or_else(|| text.parse(), |ahead| Ok(Moment::At(now + parse_duration(ahead)?)))
}

/// Sets the clock of the server that wrote `kubeconfig`, and returns what it then shows.
pub(crate) fn seek(kubeconfig: &Path, at: Option<String>, speed: Option<Speed>) -> Result<String> {
    let setting = json!(ClockSetting { at, speed: speed.map(f64::from) }).to_string().into_bytes();
    let request = http::Request::put("/kreplay/clock").body(setting).map_err(Error::new)?;
    let not_ours = |problem: &str| {
        let error =
            Error::new(format!("no `kreplay serve` answers to this kubeconfig: {problem}")).at(kubeconfig.display());
        error.help("give the file that a running server wrote with --kubeconfig-out")
    };
    runtime().map_err(Error::new)?.block_on(async {
        let (mut config, _) =
            Kubeconfig::at(kubeconfig, None).read().await.map_err(|error| not_ours(&error.one_line()))?;
        // A real cluster may be on loopback too.
        if !KubeconfigFile::is_ours(kubeconfig) || config.cluster_url.host() != Some("127.0.0.1") {
            return Err(not_ours("it is that of another cluster"));
        }
        (config.proxy_url, config.connect_timeout) = (None, Some(CONNECT_TIMEOUT));
        let client = kube::Client::try_from(config).map_err(|error| not_ours(&explain(&error)))?;
        match client.request::<Value>(request).await {
            Ok(clock) => Ok(clock.text("/message").into()),
            Err(kube::Error::Api(status)) if status.code == 400 => {
                // It is an error of ours, with its notes on lines of their own.
                let mut lines = status.message.lines();
                let error = Error::new(lines.next().unwrap_or_default());
                Err(lines.fold(error, |error, line| match line.strip_prefix(" help: ") {
                    Some(help) => error.help(help),
                    None => error.note(line.trim_start_matches(" note: ")),
                }))
            }
            Err(error) => Err(not_ours(&explain(&error))),
        }
    })
}
