mod any_store;
mod local;
mod team;
