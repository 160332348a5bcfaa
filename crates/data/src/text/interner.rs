//! Numbers for names.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

/// Numbers distinct names from 0, in order of first appearance. A name is bytes under a tag, such
/// as the column that it was found in.
#[derive(Default)]
pub struct Interner {
    table: HashTable<u32>,
    hasher: RandomState,
    names: Names,
}

#[derive(Default)]
struct Names {
    bytes: Vec<u8>,
    /// Each name's start, length and tag.
    places: Vec<(usize, u32, u32)>,
}

impl Names {
    #[inline]
    fn get(&self, id: u32) -> (u32, &[u8]) {
        let (start, length, tag) = self.places[id as usize];
        (tag, &self.bytes[start..start + length as usize])
    }
}

#[inline]
fn hash(state: &RandomState, (tag, name): (u32, &[u8])) -> u64 {
    let mut hasher = state.build_hasher();
    hasher.write(name);
    hasher.write_u32(tag);
    hasher.finish()
}

impl Interner {
    /// The name's number, if it has one.
    #[inline]
    pub fn find(&self, tag: u32, name: &[u8]) -> Option<u32> {
        let key = (tag, name);
        self.table.find(hash(&self.hasher, key), |&id| self.names.get(id) == key).copied()
    }

    /// The name's number, which is new if the name is.
    #[inline]
    pub fn intern(&mut self, tag: u32, name: &[u8]) -> u32 {
        self.find(tag, name).unwrap_or_else(|| self.insert(tag, name))
    }

    fn insert(&mut self, tag: u32, name: &[u8]) -> u32 {
        let Self { table, hasher, names } = self;
        let id = names.places.len() as u32;
        names.places.push((names.bytes.len(), name.len() as u32, tag));
        names.bytes.extend_from_slice(name);
        table.insert_unique(hash(hasher, (tag, name)), id, |&id| hash(hasher, names.get(id)));
        id
    }

    /// The tag and name with this number.
    pub fn get(&self, id: u32) -> (u32, &[u8]) {
        self.names.get(id)
    }

    /// Every tag and name, in order.
    pub fn iter(&self) -> impl Iterator<Item = (u32, &[u8])> {
        (0..self.len() as u32).map(|id| self.get(id))
    }

    pub fn len(&self) -> usize {
        self.names.places.len()
    }

    /// Takes up the names of `other` that `translation` does not cover yet, and extends it with
    /// their numbers here.
    pub fn absorb(&mut self, other: &Self, translation: &mut Vec<u32>) {
        let new = (translation.len() as u32..other.len() as u32).map(|id| other.get(id));
        translation.extend(new.map(|(tag, name)| self.intern(tag, name)));
    }

    /// Forgets every name, and keeps the memory.
    pub fn clear(&mut self) {
        self.table.clear();
        self.names.bytes.clear();
        self.names.places.clear();
    }
}
