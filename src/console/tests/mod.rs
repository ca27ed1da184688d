mod behaviour;
mod catalogue;
mod scenes;
mod screens;
mod watching;
