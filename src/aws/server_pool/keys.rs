//! The keys of a pool.

use super::notifications::EVENTS;
use super::scaling::SHORTCUTS;
use crate::support::declaring::*;
use crate::support::{bastion, network};
use crate::{alarm, server};

const COUNT: Shape = Shape::Int(0, 10_000);

/// The keys of a server that mean the same for each member.
const SHARED: &str = "image_id platform ssh_user associate_public_ip monitoring storage kms_key_id
    userdata_script generate_iam_role iam_role canned_iam_policies iam_policies";

/// The keys that Mu has under `basis`, where they win over the pool's own.
pub const IN_BASIS: &str = "size image_id storage monitoring ebs_optimized spot_price
    generate_iam_role iam_role iam_policies";

fn number() -> Shape {
    numeric(r"-?[0-9]{1,15}(\.[0-9]+)?", "a number, with at most 15 digits before its point")
}

fn label() -> Shape {
    pattern("[A-Za-z0-9_.-]{1,40}", "1 to 40 letters, digits, `_`, `.` and `-`")
}

/// A server's keys say that they replace it, and a pool's members are replaced by a release.
fn launch_keys() -> Vec<Key> {
    let mut keys = vec![
        key("size", text(), "The instance type. It is needed here or under `basis`."),
        key("ebs_optimized", Shape::Bool, "For the older instance types that are not by default."),
        key(
            "spot_price",
            numeric(
                r"spot|[0-9]{1,3}(\.[0-9]{1,6})?",
                "`spot`, or dollars an hour as a number below 1000 with at most six decimals",
            ),
            "Launch spot instances, for at most this much an hour. `spot` sets no limit.",
        ),
    ];
    for shared in server::keys::keys() {
        let about = match shared.name {
            "storage" => "Each member's volumes. They are deleted with it, with no snapshot.",
            "kms_key_id" => "The KMS key of all the volumes. It must let Auto Scaling use it.",
            "userdata_script" => "A script for each member's first boot.",
            name if SHARED.split_whitespace().any(|each| each == name) => shared.about,
            _ => continue,
        };
        keys.push(Key { about, ..shared });
    }
    keys
}

fn basis_key() -> Key {
    let server = || key("server", text(), "Launch the image of this server's `create_image`.");
    let instance = || {
        key("instance_id", text(), "")
            .lacking("images only its own servers; give an image of it as `image_id`")
    };
    let launch = || {
        let is_here = |key: &Key| IN_BASIS.split_whitespace().any(|each| each == key.name);
        let own = launch_keys().into_iter().filter(is_here).map(|key| Key { default: None, ..key });
        let paravirtual = "launches no paravirtual image, which alone has one";
        map(own.chain([
            server(),
            instance(),
            key("name", text(), "").no_effect("the template is named after the pool"),
            key("kernel_id", text(), "").lacking(paravirtual),
            key("ramdisk_id", text(), "").lacking(paravirtual),
        ]))
    };
    let keys = [
        key("launch_template", launch(), "What members are launched with.")
            .alias(&["launch_config"]),
        server(),
        instance(),
    ];
    key("basis", map(keys), "Mu's place for some of the keys above. What it has wins.")
}

fn policies_key() -> Key {
    const TYPES: &[&str] = &["SimpleScaling", "StepScaling", "TargetTrackingScaling"];
    const ADJUSTMENTS: &[&str] = &["ChangeInCapacity", "ExactCapacity", "PercentChangeInCapacity"];
    const STATISTICS: &[&str] = &["Average", "Minimum", "Maximum", "SampleCount", "Sum"];
    const METRICS: &[&str] = &[SHORTCUTS[0].1, SHORTCUTS[1].1, SHORTCUTS[2].1, SHORTCUTS[3].1];
    let adjustment = || key("adjustment", Shape::Int(-10_000, 10_000), "By how much, or to what.");
    let step = map([
        adjustment().required(),
        key("lower_bound", number(), "From this far above the alarm's threshold."),
        key("upper_bound", number(), "Up to this far above it."),
    ]);
    let dimension = map([
        key("name", text(), "The dimension.").required(),
        key("value", text(), "Its value.").required(),
    ]);
    let metric = map([
        key("metric_name", text(), "The metric.").required(),
        key("namespace", text(), "Its namespace.").required(),
        key("statistic", Shape::OneOf(STATISTICS), "What is tracked.").required(),
        key("unit", text(), "Its unit."),
        key("dimensions", list(dimension), "Its dimensions."),
    ]);
    let tracking = map([
        key("target_value", number(), "The value to hold.").required(),
        key("disable_scale_in", Shape::Bool, "Only ever add members.").default("false"),
        key("predefined_metric_specification", Shape::OneOf(METRICS), "Without it, the CPU."),
        key("customized_metric_specification", metric, "Any other metric."),
        key("preferred_target_group", text(), "Whose requests count. Without it, the first's."),
    ]);
    let policy = map([
        key("name", label(), "Its name in the pool.").required(),
        key("policy_type", Shape::OneOf(TYPES), "How it decides.").default("SimpleScaling"),
        key("type", Shape::OneOf(ADJUSTMENTS), "What an `adjustment` means."),
        adjustment(),
        key("cooldown", Shape::Seconds(0, 86_400), "Without it, `default_cooldown`."),
        key(
            "min_adjustment_magnitude",
            Shape::Int(1, 10_000),
            "The least that a percentage moves.",
        ),
        key("step_adjustments", list(step), "For `StepScaling`."),
        key(
            "metric_aggregation_type",
            Shape::OneOf(&["Average", "Minimum", "Maximum"]),
            "For steps.",
        ),
        key("estimated_instance_warmup", Shape::Seconds(0, 86_400), "Until a new member counts."),
        key("target_tracking_configuration", tracking, "For `TargetTrackingScaling`."),
        Key { about: "The alarms that set off a simple or a step policy.", ..alarm::inline_key() },
    ]);
    key("scaling_policies", list(policy), "Policies that change how many members there are.")
}

fn schedule_key() -> Key {
    let action = map([
        key("action_name", label(), "Its name in the pool.").required(),
        key(
            "recurrence",
            pattern(
                r"\S+( +\S+){4}",
                "five cron fields with spaces between them, such as `30 6 * * *`",
            ),
            "When it recurs.",
        ),
        key("time_zone", text(), "That of `recurrence`, such as `Europe/Paris`. Without it, UTC."),
        key("start_time", text(), "`2031-05-01T20:00:00Z`, or `20:00` for the next such UTC time."),
        key("end_time", text(), "When it stops recurring, in the same form."),
        key("min_size", COUNT, "The new least."),
        key("max_size", COUNT, "The new most."),
        key("desired_capacity", COUNT, "The new count."),
    ]);
    key("schedule", list(action), "Changes to its sizes. A size that one has set is not drift.")
}

fn notifications_key() -> Key {
    const WORDS: &[&str] = &[EVENTS[0].0, EVENTS[1].0, EVENTS[2].0, EVENTS[3].0];
    let keys = [
        key("topic", text(), "A notifier of this basket, or a topic's name or ARN.").required(),
        key("events", list(Shape::OneOf(WORDS)), "Without it, all of them."),
    ];
    key("notifications", map(keys), "Tell a topic of launches and terminations.")
}

pub fn keys() -> Vec<Key> {
    const ORDERS: &[&str] = &[
        "Default",
        "AllocationStrategy",
        "ClosestToNextInstanceHour",
        "NewestInstance",
        "OldestInstance",
        "OldestLaunchConfiguration",
        "OldestLaunchTemplate",
    ];
    let mut keys = vec![
        key("min_size", COUNT, "The fewest members.").required(),
        key("max_size", COUNT, "The most members.").required(),
        key("desired_capacity", COUNT, "How many it has, until a policy or a schedule moves that."),
    ];
    keys.extend(launch_keys());
    keys.extend([
        basis_key(),
        network::placement_key(
            "all_private",
            "The network and subnets. Without it, the default VPC.",
            bastion::block_keys(),
        ),
        key("vpc_zone_identifier", text(), "Subnets of that VPC by id, with commas. It wins."),
        key("zones", list(text()), "Use only the subnets in these zones."),
        key(
            "health_check_type",
            Shape::OneOf(&["EC2", "ELB"]),
            "With `ELB`, a member that fails its balancer's check is replaced. Without it, `ELB` \
             behind a balancer.",
        ),
        key(
            "health_check_grace_period",
            Shape::Seconds(0, 86_400),
            "How long a new member may fail. Without it, 300 seconds, or 900 with a `run_list`.",
        ),
        key("default_cooldown", Shape::Seconds(0, 86_400), "The rest after a simple policy acts.")
            .default("300"),
        key("termination_policies", list(Shape::OneOf(ORDERS)), "Which members go first."),
        key("shutdown_behavior", Shape::OneOf(&["stop", "terminate"]), "If a member shuts down.")
            .default("terminate"),
        key(
            "scale_in_protection",
            numeric("all|initial|[0-9]{1,4}", "`all`, `initial` or a whole number up to 9999"),
            "How many members scaling in must spare. `initial` is `min_size`.",
        ),
    ]);
    keys.extend(SHORTCUTS.map(|(name, _, about)| key(name, number(), about)));
    keys.extend([policies_key(), schedule_key(), notifications_key()]);
    let launched_by_aws = "cannot do that for members, which AWS launches by itself";
    let is_own = |name: &str| keys.iter().any(|key| key.name == name);
    let of_servers: Vec<_> =
        server::keys::keys().into_iter().filter(|it| !is_own(it.name)).collect();
    keys.extend(of_servers.into_iter().filter_map(|shared| match shared.name {
        "private_ip" | "create_image" => None,
        "static_ip" | "add_private_ips" | "src_dst_check" | "dns_records" | "bastion" => {
            Some(key(shared.name, Shape::Free, "").lacking(launched_by_aws))
        }
        "use_cloud_provider_windows_password" => {
            Some(key(shared.name, Shape::Free, "").no_effect("no member's password is fetched"))
        }
        _ => Some(shared),
    }));
    keys.extend([
        key("wait_for_nodes", COUNT, "").no_effect("every member is waited for, and groomed"),
        key("role_strip_path", Shape::Bool, "").no_effect("its role has no path"),
    ]);
    keys
}
