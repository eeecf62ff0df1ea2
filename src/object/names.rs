//! The formats of names, and the server's words for a name that breaks one.

use serde::Deserialize;

const LABEL: &str = "a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', and must \
    start and end with an alphanumeric character (e.g. 'my-name',  or '123-abc', regex used for validation is \
    '[a-z0-9]([-a-z0-9]*[a-z0-9])?')";
const SUBDOMAIN: &str = "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or \
    '.', and must start and end with an alphanumeric character (e.g. 'example.com', regex used for validation is \
    '[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*')";
const SERVICE_NAME: &str = "a DNS-1035 label must consist of lower case alphanumeric characters or '-', start with an \
    alphabetic character, and end with an alphanumeric character (e.g. 'my-name',  or 'abc-123', regex used for \
    validation is '[a-z]([-a-z0-9]*[a-z0-9])?')";
const LABEL_VALUE: &str = "a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or \
    '.', and must start and end with an alphanumeric character (e.g. 'MyValue',  or 'my_value',  or '12345', regex \
    used for validation is '(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?')";
const NAME_PART: &str = "must consist of alphanumeric characters, '-', '_' or '.', and must start and end with an \
    alphanumeric character (e.g. 'MyName',  or 'my.name',  or '123-abc', regex used for validation is \
    '([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]')";
const CONFIG_KEY: &str = "a valid config key must consist of alphanumeric characters, '-', '_' or '.' (e.g. \
    'key.name',  or 'KEY_NAME',  or 'key-name', regex used for validation is '[-._a-zA-Z0-9]+')";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum NameFormat {
    /// Anything that can stand in a URL's path.
    PathSegment,
    Subdomain,
    Label,
    /// A label that begins with a letter.
    ServiceName,
    /// A label value, perhaps behind a subdomain and a slash.
    Qualified,
    LabelValue,
    /// A key of a ConfigMap or Secret, which may become a file's name.
    ConfigKey,
    PortName,
}

impl NameFormat {
    /// What is wrong with `name`.
    pub fn faults(self, name: &str) -> Vec<String> {
        let mut faults = Vec::new();
        if let Some(limit) = self.max_length().filter(|limit| name.len() > *limit) {
            faults.push(format!("must be no more than {limit} characters"));
        }
        let mut demand = |holds: bool, rule: &str| faults.extend((!holds).then(|| rule.to_owned()));
        let is_made_of = |is_allowed: fn(u8) -> bool| name.bytes().all(is_allowed);
        match self {
            Self::PathSegment => {
                demand(name != ".", "may not be '.'");
                demand(name != "..", "may not be '..'");
                demand(!name.contains('/'), "may not contain '/'");
                demand(!name.contains('%'), "may not contain '%'");
            }
            Self::Subdomain => demand(name.split('.').all(is_dns_word), SUBDOMAIN),
            Self::Label if name.split('.').all(is_dns_word) => demand(!name.contains('.'), "must not contain dots"),
            Self::Label => demand(false, LABEL),
            Self::ServiceName => demand(is_dns_word(name) && name.starts_with(char::is_lowercase), SERVICE_NAME),
            Self::Qualified => return faults_of_qualified(name),
            Self::LabelValue => demand(name.is_empty() || is_label_word(name), LABEL_VALUE),
            Self::ConfigKey => {
                let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
                demand(!name.is_empty() && is_made_of(is_allowed), CONFIG_KEY);
                demand(name != ".", "must not be '.'");
                demand(
                    !name.starts_with(".."),
                    if name == ".." { "must not be '..'" } else { "must not start with '..'" },
                );
            }
            Self::PortName => {
                let is_plain = is_made_of(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
                demand(is_plain, "must contain only alpha-numeric characters (a-z, 0-9), and hyphens (-)");
                demand(name.bytes().any(|byte| byte.is_ascii_lowercase()), "must contain at least one letter (a-z)");
                demand(!name.contains("--"), "must not contain consecutive hyphens");
                demand(!name.starts_with('-') && !name.ends_with('-'), "must not begin or end with a hyphen");
            }
        }
        faults
    }

    fn max_length(self) -> Option<usize> {
        match self {
            Self::PathSegment | Self::Qualified => None,
            Self::Subdomain | Self::ConfigKey => Some(253),
            Self::Label | Self::ServiceName | Self::LabelValue => Some(63),
            Self::PortName => Some(15),
        }
    }
}

fn faults_of_qualified(qualified: &str) -> Vec<String> {
    let (mut faults, name) = match qualified.split_once('/') {
        None => (Vec::new(), qualified),
        Some((_, name)) if name.contains('/') => {
            let prefix = "with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')";
            return vec![format!("a qualified name {NAME_PART} {prefix}")];
        }
        Some(("", name)) => (vec!["prefix part must be non-empty".into()], name),
        Some((prefix, name)) => {
            (NameFormat::Subdomain.faults(prefix).iter().map(|fault| format!("prefix part {fault}")).collect(), name)
        }
    };
    faults.extend((name.len() > 63).then(|| "name part must be no more than 63 characters".into()));
    faults.extend((!is_label_word(name)).then(|| format!("name part {NAME_PART}")));
    faults
}

fn is_dns_word(word: &str) -> bool {
    is_word(word, b"-", |byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
}

fn is_label_word(word: &str) -> bool {
    is_word(word, b"-_.", u8::is_ascii_alphanumeric)
}

/// Whether `word` is of letters that may be at its `edge`, with any `inner` ones between them.
fn is_word(word: &str, inner: &[u8], edge: fn(&u8) -> bool) -> bool {
    let bytes = word.as_bytes();
    bytes.first().is_some_and(edge)
        && bytes.last().is_some_and(edge)
        && bytes.iter().all(|byte| edge(byte) || inner.contains(byte))
}
