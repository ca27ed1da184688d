use crate::{engine::Access,basket::Inputs,queries::*,report::Line};
pub enum Opening { All, Watch(String), Replay{id:String, after:u64}, Preview(Box<(Request,Proposal)>) }
pub struct Surroundings { pub access: Access, pub inputs: Inputs, pub read_only: bool, pub flags: String }
pub struct Parting { pub report: Vec<Line>, pub exit_status: u8 }
pub async fn open(_:Surroundings,_:Opening)->anyhow::Result<Parting>{todo!()}
