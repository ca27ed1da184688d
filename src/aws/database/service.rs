//! Our calls to RDS, and the errors that are worth another attempt.

use aws_sdk_rds::types::Tag;

use crate::support::errors::ErrorSigns;
use crate::support::prelude::*;

const ERRORS: ErrorSigns = ErrorSigns {
    busy: &[("InsufficientDBInstanceCapacity", "")],
    not_yet_visible: &[("InvalidParameterValue", "permission to create service linked role")],
    ..ErrorSigns::NONE
};

service! {
    client: rds from aws_sdk_rds,
    prefix: "rds",
    errors: ERRORS,
    operations(Read): [list_tags_for_resource],
    operations(Add): [
        create_db_cluster as CreateDBCluster,
        create_db_cluster_parameter_group as CreateDBClusterParameterGroup,
        create_db_cluster_snapshot as CreateDBClusterSnapshot,
        create_db_instance as CreateDBInstance,
        create_db_instance_read_replica as CreateDBInstanceReadReplica,
        create_db_parameter_group as CreateDBParameterGroup,
        create_db_snapshot as CreateDBSnapshot,
        create_db_subnet_group as CreateDBSubnetGroup,
        create_option_group,
        restore_db_cluster_from_snapshot as RestoreDBClusterFromSnapshot,
        restore_db_cluster_to_point_in_time as RestoreDBClusterToPointInTime,
        restore_db_instance_from_db_snapshot as RestoreDBInstanceFromDBSnapshot,
        restore_db_instance_to_point_in_time as RestoreDBInstanceToPointInTime,
        start_db_cluster as StartDBCluster,
        start_db_instance as StartDBInstance,
    ],
    operations(Change): [
        add_tags_to_resource,
        modify_db_cluster as ModifyDBCluster,
        modify_db_cluster_parameter_group as ModifyDBClusterParameterGroup,
        modify_db_instance as ModifyDBInstance,
        modify_db_parameter_group as ModifyDBParameterGroup,
        modify_db_subnet_group as ModifyDBSubnetGroup,
        modify_option_group,
        remove_tags_from_resource,
        reset_db_cluster_parameter_group as ResetDBClusterParameterGroup,
        reset_db_parameter_group as ResetDBParameterGroup,
    ],
    operations(Stop): [reboot_db_instance as RebootDBInstance],
    operations(Delete): [
        delete_db_cluster as DeleteDBCluster,
        delete_db_cluster_parameter_group as DeleteDBClusterParameterGroup,
        delete_db_cluster_snapshot as DeleteDBClusterSnapshot,
        delete_db_instance as DeleteDBInstance,
        delete_db_parameter_group as DeleteDBParameterGroup,
        delete_db_snapshot as DeleteDBSnapshot,
        delete_db_subnet_group as DeleteDBSubnetGroup,
        delete_option_group,
    ],
    paged(marker => set_marker): [
        describe_db_cluster_parameter_groups as DescribeDBClusterParameterGroups,
        describe_db_cluster_parameters as DescribeDBClusterParameters,
        describe_db_cluster_snapshots as DescribeDBClusterSnapshots,
        describe_db_clusters as DescribeDBClusters,
        describe_db_engine_versions as DescribeDBEngineVersions,
        describe_db_instances as DescribeDBInstances,
        describe_db_parameter_groups as DescribeDBParameterGroups,
        describe_db_parameters as DescribeDBParameters,
        describe_db_snapshots as DescribeDBSnapshots,
        describe_db_subnet_groups as DescribeDBSubnetGroups,
        describe_events,
        describe_option_groups,
    ],
}

pub fn tag_list(tags: &Tags) -> Option<Vec<Tag>> {
    loose_tag_list!(Tag, tags)
}

pub async fn tags_of(aws: &Aws, arn: Option<&str>) -> Result<Tags> {
    let request = aws.rds().list_tags_for_resource().resource_name(arn.unwrap_or_default());
    let reply = aws.read(request).await.found()?;
    Ok(reply.map(|reply| tags_in!(reply.tag_list())).unwrap_or_default())
}

pub async fn retag(aws: &Aws, arn: &str, set: &Tags, unset: &[String]) -> Result<()> {
    let tag = aws.rds().add_tags_to_resource().resource_name(arn).set_tags(tag_list(set));
    let untag = aws.rds().remove_tags_from_resource().resource_name(arn);
    aws.retag(set, tag, unset, untag.set_tag_keys(Some(unset.into()))).await
}
