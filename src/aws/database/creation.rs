//! The calls that make an instance or a cluster. What one cannot set, such as the password of a
//! restore, is left to the update that follows it. So are logs, whose groups must be made first.

use super::life::password;
use super::service::tag_list;
use super::settings::Database;
use crate::support::prelude::*;

/// Every way of making an instance or a cluster, but for a member, takes these alike.
macro_rules! placed {
    ($request:expr, $target:expr) => {{
        let want = &$target.spec;
        $request
            .set_db_subnet_group_name(want.subnet_group.clone())
            .set_vpc_security_group_ids(want.group_ids.as_ref().and_then(as_list))
            .set_port(want.port)
            .set_deletion_protection(want.deletion_protection)
            .copy_tags_to_snapshot(true)
            .set_tags(tag_list(&$target.tags))
    }};
}

/// And every way of making an instance that is no member takes these.
macro_rules! sized {
    ($request:expr, $target:expr) => {{
        let want = &$target.spec;
        placed!($request, $target)
            .set_db_instance_class(want.size.clone())
            .set_storage_type(want.storage_type.clone())
            .set_iops(want.iops)
            .set_multi_az(want.multi_az)
            .set_publicly_accessible(want.publicly_accessible)
            .set_auto_minor_version_upgrade(want.upgrades_minor)
            .set_db_parameter_group_name(want.parameter_group.clone())
            .set_option_group_name(want.option_group.clone())
    }};
}

/// A new database and a new cluster take these alike.
macro_rules! fresh {
    ($request:expr, $want:expr, $password:expr) => {
        $request
            .engine(&$want.engine)
            .set_engine_version($want.engine_version.clone())
            .set_storage_encrypted($want.storage_encrypted)
            .set_kms_key_id($want.kms_key.clone())
            .set_master_username($want.master_user.clone())
            .set_master_user_password($password)
            .set_manage_master_user_password($want.is_password_managed.filter(|is_so| *is_so))
            .set_backup_retention_period($want.backup_days)
            .set_preferred_backup_window($want.backup_window.clone())
            .set_preferred_maintenance_window($want.maintenance_window.clone())
    };
}

pub async fn database(aws: &Aws, target: &Target<Database>) -> Result<()> {
    let (want, name, rds) = (&target.spec, &target.name, aws.rds());
    let Some(origin) = &want.origin else {
        let request = sized!(rds.create_db_instance(), target).db_instance_identifier(name);
        let request = fresh!(request, want, password(aws, want).await?)
            .set_db_name(want.db_name.clone())
            .set_allocated_storage(want.storage)
            .set_max_allocated_storage(want.max_storage.filter(|most| *most > 0))
            .set_license_model(want.license_model.clone());
        return aws.create(request).await.map(drop);
    };
    if origin.restore_time.is_none() {
        let request = sized!(rds.restore_db_instance_from_db_snapshot(), target)
            .db_instance_identifier(name)
            .db_snapshot_identifier(&origin.source)
            .engine(&want.engine)
            .set_license_model(want.license_model.clone());
        return aws.create(request).await.map(drop);
    }
    let request = sized!(rds.restore_db_instance_to_point_in_time(), target)
        .target_db_instance_identifier(name)
        .source_db_instance_identifier(&origin.source)
        .engine(&want.engine)
        .set_license_model(want.license_model.clone())
        .set_restore_time(origin.time())
        .set_use_latest_restorable_time(origin.time().is_none().then_some(true));
    aws.create(request).await.map(drop)
}

pub async fn replica(aws: &Aws, target: &Target<Database>) -> Result<()> {
    let want = &target.spec;
    // A key serves one region, so a replica in another cannot have that of its source.
    let is_afar = want.read_replica_of.as_ref().is_some_and(|source| source.starts_with("arn:"));
    let regional_key =
        (is_afar && want.storage_encrypted == Some(true)).then(|| "alias/aws/rds".into());
    let request = sized!(aws.rds().create_db_instance_read_replica(), target)
        .db_instance_identifier(&target.name)
        .set_source_db_instance_identifier(want.read_replica_of.clone())
        .set_kms_key_id(want.kms_key.clone().or(regional_key));
    // A source takes one new replica at a time.
    while aws.create(request.clone()).await.unless("InvalidDBInstanceState")?.is_none() {
        aws.cx.wait("its source is busy, or has no backups").await?;
    }
    Ok(())
}

pub async fn member(aws: &Aws, target: &Target<Database>) -> Result<()> {
    let want = &target.spec;
    let request = aws
        .rds()
        .create_db_instance()
        .db_instance_identifier(&target.name)
        .set_db_cluster_identifier(want.cluster.clone())
        .engine(&want.engine)
        .set_db_instance_class(want.size.clone())
        .set_publicly_accessible(want.publicly_accessible)
        .set_auto_minor_version_upgrade(want.upgrades_minor)
        .set_preferred_maintenance_window(want.maintenance_window.clone())
        .set_db_parameter_group_name(want.parameter_group.clone())
        .set_tags(tag_list(&target.tags));
    aws.create(request).await.map(drop)
}

pub async fn cluster(aws: &Aws, target: &Target<Database>) -> Result<()> {
    let (want, rds) = (&target.spec, aws.rds());
    macro_rules! clustered {
        ($request:expr) => {
            placed!($request, target)
                .db_cluster_identifier(&target.name)
                .set_db_cluster_parameter_group_name(want.parameter_group.clone())
                .set_serverless_v2_scaling_configuration(want.scaling.map(Into::into))
                .set_kms_key_id(want.kms_key.clone())
        };
    }
    match &want.origin {
        None => {
            let request =
                fresh!(clustered!(rds.create_db_cluster()), want, password(aws, want).await?);
            aws.create(request.set_database_name(want.db_name.clone())).await.map(drop)
        }
        Some(origin) if origin.restore_time.is_none() => {
            let request = clustered!(rds.restore_db_cluster_from_snapshot())
                .snapshot_identifier(&origin.source)
                .engine(&want.engine)
                .set_engine_version(want.engine_version.clone());
            aws.create(request).await.map(drop)
        }
        Some(origin) => {
            let request = clustered!(rds.restore_db_cluster_to_point_in_time())
                .source_db_cluster_identifier(&origin.source)
                .set_restore_to_time(origin.time())
                .set_use_latest_restorable_time(origin.time().is_none().then_some(true));
            aws.create(request).await.map(drop)
        }
    }
}
