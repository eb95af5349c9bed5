//! Finding the paths that each module of a crate names, by reading its source.

use std::collections::BTreeMap;

pub type Path = Vec<String>;
/// Gives the text of a file under `src/`, if there is one.
pub type Read<'a> = &'a dyn Fn(&str) -> Option<String>;

/// A path that a module names. Both start at the crate's root.
pub struct Import {
    pub from: Path,
    pub to: Path,
}

/// What a crate's source says, without its comments and its test-only items.
#[derive(Default)]
pub struct Crate {
    pub modules: Vec<Path>,
    pub imports: Vec<Import>,
    /// The paths behind the names that the root imports.
    root_names: BTreeMap<String, Path>,
}

impl Crate {
    pub fn read(root: &str, read: Read) -> Self {
        let mut found = Self::default();
        found.scan(&[], &tokens(&read(root).expect(root)), read);
        for import in &mut found.imports {
            if let Some(original) = import.to.first().and_then(|name| found.root_names.get(name)) {
                import.to = [original, &import.to[1..]].concat();
            }
        }
        found
    }

    fn scan(&mut self, module: &[String], mut rest: &[&str], read: Read) {
        while !rest.is_empty() {
            rest = match rest {
                ["#", "[", "cfg", "(", "test", ..] | ["#", "[", "cfg", "(", "all", "(", "test", ..] => {
                    &rest[item_length(rest)..]
                }
                ["pub", "(", ..] => &rest[rest.iter().position(|&token| token == ")").unwrap()..],
                ["mod", name, body @ ..] => {
                    let (child, length) = ([module, &[name.to_string()]].concat(), item_length(body));
                    if body[0] == ";" {
                        let stem = child.join("/");
                        let text = read(&format!("{stem}.rs")).or_else(|| read(&format!("{stem}/mod.rs")));
                        self.scan(&child, &tokens(&text.expect(&stem)), read);
                    } else {
                        self.scan(&child, &body[1..length], read);
                    }
                    self.modules.push(child);
                    &body[length..]
                }
                ["use", tree @ ..] if module.is_empty() => self.follow(module, Vec::new(), tree),
                ["crate" | "super", "::" | "as", ..] | ["self", "::", ..] => self.follow(module, module.to_vec(), rest),
                _ => &rest[1..],
            };
        }
    }

    /// Records each path of a tree such as `crate::{a, b::c as d}`, and returns what comes after it.
    fn follow<'a, 'b>(&mut self, module: &[String], mut path: Path, tree: &'a [&'b str]) -> &'a [&'b str] {
        match tree[0] {
            "{" => {
                let mut rest = &tree[1..];
                while rest[0] != "}" {
                    rest = if rest[0] == "," { &rest[1..] } else { self.follow(module, path.clone(), rest) };
                }
                return &rest[1..];
            }
            "crate" => path.clear(),
            "super" => _ = path.pop(),
            "self" => {}
            name => path.push(name.into()),
        }
        let (name, rest) = match &tree[1..] {
            ["::", rest @ ..] if rest[0] != "<" => return self.follow(module, path, rest),
            ["as", name, rest @ ..] => (*name, rest),
            rest => (tree[0], rest),
        };
        if module.is_empty() {
            self.root_names.insert(name.into(), path);
        } else {
            self.imports.push(Import { from: module.to_vec(), to: path });
        }
        rest
    }
}

/// The number of tokens up to the end of an item or a statement, or of the block that holds a field.
fn item_length(tokens: &[&str]) -> usize {
    let mut depth = 0;
    let is_last = |&token: &&str| {
        depth += i32::from(matches!(token, "(" | "[" | "{")) - i32::from(matches!(token, ")" | "]" | "}"));
        depth <= 0 && matches!(token, ";" | "}")
    };
    tokens.iter().position(is_last).map_or(tokens.len(), |last| last + 1)
}

/// Words, `::` and single marks. Comments and literals are left out, as they may hold anything.
fn tokens(mut text: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let length = ignored_length(text).unwrap_or_else(|| {
            let word = text.find(|c| !is_word(c)).unwrap_or(text.len());
            let length = if text.starts_with("::") { 2 } else { word.max(first.len_utf8()) };
            tokens.push(&text[..length]);
            length
        });
        text = &text[length..];
    }
    tokens
}

/// The length of the space, the comment, the string or the character that `text` starts with.
fn ignored_length(text: &str) -> Option<usize> {
    let through = |start: usize, end: &str| text[start..].find(end).map_or(text.len(), |at| start + at + end.len());
    let raw = text.strip_prefix('r').or(text.strip_prefix("br"));
    if let Some((hashes, body)) = raw.and_then(|raw| raw.split_once('"'))
        && hashes.chars().all(|c| c == '#')
    {
        return Some(through(text.len() - body.len(), &format!("\"{hashes}")));
    }
    match text.chars().take(3).collect::<Vec<_>>()[..] {
        [space, ..] if space.is_whitespace() => Some(space.len_utf8()),
        ['/', '/', ..] => Some(through(2, "\n")),
        ['/', '*', ..] => Some(through(2, "*/")),
        ['\'', '\\', _] => Some(through(3, "'")),
        ['\'', character, '\''] => Some(2 + character.len_utf8()),
        ['"', ..] => {
            let mut end = 1;
            while text.as_bytes()[end] != b'"' {
                end += if text.as_bytes()[end] == b'\\' { 2 } else { 1 };
            }
            Some(end + 1)
        }
        _ => None,
    }
}
