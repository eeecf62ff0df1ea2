//! The one error type, which also words warnings.

use std::fmt;
use std::path::Path;

use crate::display::printable;

/// A result whose error is kreplay's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What is wrong, where, and what to do next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Parts>);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Parts {
    place: Option<String>,
    message: String,
    notes: Vec<String>,
    help: Option<String>,
}

impl Error {
    /// An error that says `message`.
    pub fn new(message: impl fmt::Display) -> Self {
        Self(Box::new(Parts { message: message.to_string(), ..Parts::default() }))
    }

    /// Says where, such as `file:line:column`. The first place given is the most exact, and stays.
    #[must_use]
    pub fn at(mut self, place: impl fmt::Display) -> Self {
        self.0.place.get_or_insert_with(|| place.to_string());
        self
    }

    /// Adds a fact that helps to understand the error.
    #[must_use]
    pub fn note(mut self, note: impl fmt::Display) -> Self {
        self.0.notes.push(note.to_string());
        self
    }

    /// Adds the notes of `other`.
    #[must_use]
    pub(crate) fn with_notes_of(self, other: &Self) -> Self {
        other.0.notes.iter().fold(self, Self::note)
    }

    /// Says what to do next.
    #[must_use]
    pub fn help(mut self, help: impl fmt::Display) -> Self {
        self.0.help = Some(help.to_string());
        self
    }

    /// The message and the help, for handing to a parser that adds its own position.
    pub(crate) fn one_line(&self) -> String {
        self.0.help.iter().fold(self.0.message.clone(), |message, help| format!("{message}; {help}"))
    }

    /// An error for a `name` that is none of the `known` ones, with the nearest of them.
    pub(crate) fn unknown_name<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let known: Vec<&str> = known.into_iter().collect();
        Self::new(format!("there is no {what} `{name}`"))
            .note(format!("known: {}", known.join(", ")))
            .suggest(name, known)
    }

    /// Makes the help a question, if `name` is likely a misspelling of one of the `candidates`.
    pub(crate) fn suggest<'a>(self, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        let nearest = candidates
            .into_iter()
            .map(|candidate| (strsim::damerau_levenshtein(name, candidate), candidate))
            .filter(|(distance, candidate)| *distance <= candidate.len().div_ceil(3))
            .min();
        match nearest {
            Some((_, nearest)) => self.help(format!("did you mean `{nearest}`?")),
            None => self,
        }
    }

    /// An error for a file that could not be written.
    pub(crate) fn unwritable(path: &Path, why: impl fmt::Display) -> Self {
        Self::new(format!("cannot be written: {why}")).at(path.display())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = &self.0.place {
            write!(f, "{}: ", printable(place))?;
        }
        f.write_str(&printable(&self.0.message))?;
        for note in &self.0.notes {
            let lines: Vec<_> = note.lines().map(printable).collect();
            write!(f, "\n note: {}", lines.join("\n       "))?;
        }
        if let Some(help) = &self.0.help {
            write!(f, "\n help: {}", printable(help))?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}
