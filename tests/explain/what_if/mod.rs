//! `what-if`, `verify --confirm` and `--save-scenario`.

mod recorded;
mod simulated;

use serde_json::Value;

use crate::support::kreplay;

fn answer(arguments: &[&str]) -> Value {
    serde_json::from_str(&kreplay(&[&["what-if", "-o", "json"], arguments].concat(), "").ok()).unwrap()
}

/// `gone: Service shop/web served nothing`, for each problem that was simulated.
fn verdicts(answer: &Value) -> Vec<String> {
    let lists = ["gone", "remaining", "new", "undecided", "unreproduced", "invented"];
    let told = |list| {
        let problems = answer[list].as_array().unwrap().iter();
        problems.map(move |problem| format!("{list}: {}", problem["summary"].as_str().unwrap()))
    };
    lists.into_iter().flat_map(told).collect()
}

fn assumptions(answer: &Value) -> Vec<&str> {
    answer["assumptions"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect()
}
