# What schemas.py holds the kinds against. A field's property has its name in camel case, unless
# `fields` gives another; `-` means that CloudFormation has none. `differs` says why a field's effect
# is not the one that its property has.
kinds:
  aws.address_attachment:
    type: EC2::EIPAssociation
    fields: interface_id=NetworkInterfaceId
  aws.alarm:
    type: CloudWatch::Alarm
    fields:
      acts=ActionsEnabled comparison=ComparisonOperator metric=MetricName
      missing_data=TreatMissingData on_alarm=AlarmActions on_no_data=InsufficientDataActions
      on_ok=OKActions periods=EvaluationPeriods
  aws.balancer:
    type: ElasticLoadBalancingV2::LoadBalancer
    fields:
      attributes=LoadBalancerAttributes flavour=Type group_ids=SecurityGroups is_private=Scheme
      subnet_ids=Subnets vpc_id=-
  aws.bucket:
    type: S3::Bucket
    fields:
      acl=AccessControl blocks_public_acls=PublicAccessBlockConfiguration
      blocks_public_policies=PublicAccessBlockConfiguration cors=CorsConfiguration
      error_page=WebsiteConfiguration has_acls=OwnershipControls index_page=WebsiteConfiguration
      kms_key=BucketEncryption lifecycle_rules=LifecycleConfiguration
      versioning=VersioningConfiguration
  aws.bucket_statements:
    type: S3::BucketPolicy
    fields: policy=PolicyDocument sid=-
  aws.cache:
    type: ElastiCache::ReplicationGroup
    fields:
      apply_immediately=- at_rest_encryption=AtRestEncryptionEnabled
      fails_over=AutomaticFailoverEnabled group_ids=SecurityGroupIds kms_key=KmsKeyId
      maintenance_window=PreferredMaintenanceWindow multi_az=MultiAZEnabled
      node_count=NumCacheClusters origin=SnapshotName parameter_group=CacheParameterGroupName
      size=CacheNodeType snapshot_days=SnapshotRetentionLimit subnet_group=CacheSubnetGroupName
      topic=NotificationTopicArn transit_encryption=TransitEncryptionEnabled
      upgrades_minor=AutoMinorVersionUpgrade waiting=-
    differs:
      engine: Only Redis can become Valkey in place, and we offer no such move.
      transit_encryption: In place it needs a mode in between, and every client changed meanwhile.
  aws.cache_parameters:
    type: ElastiCache::ParameterGroup
    fields: family=CacheParameterGroupFamily parameters=Properties
  aws.cache_subnets:
    type: ElastiCache::SubnetGroup
    fields: vpc_id=-
  aws.certificate:
    type: CertificateManager::Certificate
    fields: other_names=SubjectAlternativeNames
  aws.classic_balancer:
    type: ElasticLoadBalancing::LoadBalancer
    fields:
      attributes=ConnectionSettings group_ids=SecurityGroups health=HealthCheck is_private=Scheme
      subnet_ids=Subnets vpc_id=-
  aws.database: &instance
    type: RDS::DBInstance
    fields:
      apply_immediately=- backup_days=BackupRetentionPeriod backup_window=PreferredBackupWindow
      cluster=DBClusterIdentifier db_name=DBName group_ids=VPCSecurityGroups
      is_password_managed=ManageMasterUserPassword kms_key=KmsKeyId logs=EnableCloudwatchLogsExports
      maintenance_window=PreferredMaintenanceWindow master_user=MasterUsername
      max_storage=MaxAllocatedStorage member_parameter_group=- multi_az=MultiAZ
      option_group=OptionGroupName origin=- parameter_group=DBParameterGroupName parameters=-
      password=MasterUserPassword password_version=- read_replica_of=- scaling=-
      size=DBInstanceClass storage=AllocatedStorage subnet_group=DBSubnetGroupName
      upgrades_minor=AutoMinorVersionUpgrade waiting=-
    differs:
      engine: &edition Only some editions of one engine can be exchanged in place, and we offer no such move.
  aws.database_cluster:
    type: RDS::DBCluster
    fields:
      apply_immediately=- backup_days=BackupRetentionPeriod backup_window=PreferredBackupWindow
      cluster=- db_name=DatabaseName group_ids=VpcSecurityGroupIds
      is_password_managed=ManageMasterUserPassword kms_key=KmsKeyId license_model=-
      logs=EnableCloudwatchLogsExports maintenance_window=PreferredMaintenanceWindow
      master_user=MasterUsername max_storage=- member_parameter_group=DBInstanceParameterGroupName
      multi_az=- option_group=- origin=- parameter_group=DBClusterParameterGroupName parameters=-
      password=MasterUserPassword password_version=- publicly_accessible=- read_replica_of=-
      scaling=ServerlessV2ScalingConfiguration size=- storage=- subnet_group=DBSubnetGroupName
      upgrades_minor=AutoMinorVersionUpgrade waiting=-
    differs:
      engine: *edition
      master_user: ModifyDBCluster has no such parameter.
  aws.database_member: *instance
  aws.database_options:
    type: RDS::OptionGroup
    fields:
      apply_immediately=- engine=EngineName major_version=MajorEngineVersion
      options=OptionConfigurations
  aws.database_parameters:
    type: RDS::DBParameterGroup
    fields: is_for_cluster=-
  aws.database_replica: *instance
  aws.database_secret:
    type: SecretsManager::Secret
    fields: fields=SecretString password=SecretString password_version=-
  aws.database_subnets:
    type: RDS::DBSubnetGroup
    fields: vpc_id=-
  aws.dhcp_options:
    type: EC2::DHCPOptions
    fields: options=DomainNameServers
  aws.dhcp_use:
    type: EC2::VPCDHCPOptionsAssociation
    fields: options_id=DhcpOptionsId
  aws.dns_record:
    type: Route53::RecordSet
    fields:
      answer=ResourceRecords health_check=HealthCheckId routing=Weight set_id=SetIdentifier zone=-
      zone_id=HostedZoneId
    differs:
      name: An entry is found by it.
      set_id: An entry is found by it.
      type: An entry is found by it.
  aws.dns_zone:
    type: Route53::HostedZone
    fields: is_private=- vpcs=VPCs
  aws.elastic_ip:
    type: EC2::EIP
  aws.event_mapping:
    type: Lambda::EventSourceMapping
    fields: function=FunctionName is_enabled=Enabled source=EventSourceArn
    differs:
      function: An entry is found by it.
  aws.flow_log:
    type: EC2::FlowLog
    fields:
      bucket=LogDestination group=LogGroupName of=ResourceId role=DeliverLogsPermissionArn
      spares_bucket_policy=- traffic=TrafficType
  aws.function:
    type: Lambda::Function
    fields: kms_key=KmsKeyArn memory=MemorySize network=VpcConfig source=Code traces=TracingConfig
  aws.function_permission:
    type: Lambda::Permission
    fields: function=FunctionName sid=- source=SourceArn
    differs:
      principal: An update removes the statement and adds it again.
      source: An update removes the statement and adds it again.
  aws.health_check:
    type: Route53::HealthCheck
    fields:
      alarm=HealthCheckConfig/AlarmIdentifier children=HealthCheckConfig/ChildHealthChecks
      failures=HealthCheckConfig/FailureThreshold host=HealthCheckConfig/IPAddress
      interval=HealthCheckConfig/RequestInterval inverted=HealthCheckConfig/Inverted
      least_healthy=HealthCheckConfig/HealthThreshold
      measures_latency=HealthCheckConfig/MeasureLatency method=HealthCheckConfig/Type
      path=HealthCheckConfig/ResourcePath port=HealthCheckConfig/Port
      regions=HealthCheckConfig/Regions search=HealthCheckConfig/SearchString
      sni=HealthCheckConfig/EnableSNI without_data=HealthCheckConfig/InsufficientDataHealthStatus
  aws.instance:
    type: EC2::Instance
    fields:
      admin_keys=- extra_ips=NetworkInterfaces group_ids=SecurityGroupIds is_groomed=- login=-
      other_devices=BlockDeviceMappings private_ip=PrivateIpAddress profile=IamInstanceProfile
      public_ip=NetworkInterfaces requires_tokens=MetadataOptions role_arn=- running=-
      size=InstanceType source_check=SourceDestCheck ssh_user=- subnet_ids=SubnetId
      termination_protection=DisableApiTermination volumes=BlockDeviceMappings windows_admin=-
    differs:
      extra_ips: EC2 assigns them to an interface that exists.
      other_devices: Only a launch maps instance-store disks.
      user_data: Only a first boot runs it.
  aws.instance_profile:
    type: IAM::InstanceProfile
    fields: role=Roles
  aws.internet_gateway:
    type: EC2::InternetGateway
    fields: vpc_id=-
  aws.key_pair:
    type: EC2::KeyPair
    fields: algorithm=KeyType
  aws.launch_template:
    type: EC2::LaunchTemplate
    fields:
      admin_keys=LaunchTemplateData devices=LaunchTemplateData ebs_optimized=LaunchTemplateData
      group_ids=LaunchTemplateData image_id=LaunchTemplateData key_name=LaunchTemplateData
      monitoring=LaunchTemplateData profile=LaunchTemplateData public_ip=LaunchTemplateData
      requires_tokens=LaunchTemplateData shutdown_behavior=LaunchTemplateData
      size=LaunchTemplateData spot_price=LaunchTemplateData user_data=LaunchTemplateData
      windows_admin=LaunchTemplateData
  aws.listener:
    type: ElasticLoadBalancingV2::Listener
    fields:
      action=DefaultActions balancer=LoadBalancerArn certificate=Certificates tls_policy=SslPolicy
    differs:
      port: An entry is found by it.
  aws.listener_rule:
    type: ElasticLoadBalancingV2::ListenerRule
    fields: action=Actions listener=ListenerArn
    differs:
      priority: An entry is found by it.
  aws.log_group:
    type: Logs::LogGroup
    fields: has_stream=- kms_key=KmsKeyId retention_days=RetentionInDays
  aws.managed_policy:
    type: IAM::ManagedPolicy
    fields: document=PolicyDocument
  aws.memcached:
    type: ElastiCache::CacheCluster
    fields:
      apply_immediately=- at_rest_encryption=- fails_over=- group_ids=VpcSecurityGroupIds kms_key=-
      maintenance_window=PreferredMaintenanceWindow multi_az=AZMode node_count=NumCacheNodes
      origin=SnapshotName parameter_group=CacheParameterGroupName size=CacheNodeType
      snapshot_days=SnapshotRetentionLimit subnet_group=CacheSubnetGroupName
      topic=NotificationTopicArn transit_encryption=TransitEncryptionEnabled
      upgrades_minor=AutoMinorVersionUpgrade waiting=-
    differs:
      transit_encryption: ModifyCacheCluster has no such parameter.
  aws.metric_filter:
    type: Logs::MetricFilter
    fields:
      group=LogGroupName metric=MetricTransformations name=FilterName
      namespace=MetricTransformations pattern=FilterPattern value=MetricTransformations
  aws.distribution:
    type: CloudFront::Distribution
    fields:
      aliases=DistributionConfig behaviors=DistributionConfig certificate=DistributionConfig
      default_object=DistributionConfig disabled=DistributionConfig error_pages=DistributionConfig
      headers=DistributionConfig origins=DistributionConfig price_class=DistributionConfig
  aws.capacity_provider:
    type: ECS::CapacityProvider
    fields: cluster=- group=AutoScalingGroupProvider/AutoScalingGroupArn
  aws.container_secret:
    type: SecretsManager::Secret
    fields: value=SecretString
  aws.ecs_cluster:
    type: ECS::Cluster
    fields: container_insights=ClusterSettings group_ids=- role_arn=- services=-
  aws.ecs_service:
    type: ECS::Service
    fields:
      balancers=LoadBalancers billed_size=- capacity=LaunchType count=DesiredCount
      definition=TaskDefinition exec=EnableExecuteCommand grace_period=HealthCheckGracePeriodSeconds
      is_scaled=- network=NetworkConfiguration rollout=DeploymentConfiguration
    differs:
      capacity: UpdateService cannot move a service from one launch type to another.
  aws.service_scaling:
    type: ApplicationAutoScaling::ScalableTarget
    fields:
      cluster=ResourceId cpu=- max_count=MaxCapacity memory=- min_count=MinCapacity
      service=ResourceId
  aws.task_definition:
    type: ECS::TaskDefinition
    fields:
      containers=ContainerDefinitions execution_role=ExecutionRoleArn
      on_fargate=RequiresCompatibilities size=Cpu task_role=TaskRoleArn
    differs:
      containers: &revised The part is the family, which a new revision changes in place.
      execution_role: *revised
      on_fargate: *revised
      size: *revised
      task_role: *revised
      volumes: *revised
  aws.file_system:
    type: EFS::FileSystem
    fields: backups=BackupPolicy kms_key=KmsKeyId
  aws.job_rule:
    type: Events::Rule
    fields: disabled=State schedule=ScheduleExpression
  aws.mount_target:
    type: EFS::MountTarget
    fields: file_system=FileSystemId group_ids=SecurityGroups
  aws.nat_gateway:
    type: EC2::NatGateway
  aws.peering:
    type: EC2::VPCPeeringConnection
    fields: is_accepted=- peer_account=PeerOwnerId peer_id=PeerVpcId peer_site=PeerRegion
    differs:
      peer_account: It only says where the peer is, whose id is fixed.
      peer_site: It only says where the peer is, whose id is fixed.
  aws.pool_policy:
    type: AutoScaling::ScalingPolicy
    fields: group=AutoScalingGroupName name=- rule=TargetTrackingConfiguration traffic=-
    differs:
      policy_type: The old one is deleted first, so that no setting of its type stays behind.
  aws.pool_schedule:
    type: AutoScaling::ScheduledAction
    fields: action=Recurrence group=AutoScalingGroupName name=-
  aws.queue:
    type: SQS::Queue
    fields:
      dedup=ContentBasedDeduplication delay=DelaySeconds fail_queue=RedrivePolicy fifo=FifoQueue
      key_reuse=KmsDataKeyReusePeriodSeconds kms_key=KmsMasterKeyId max_bytes=MaximumMessageSize
      receive_timeout=ReceiveMessageWaitTimeSeconds retain=MessageRetentionPeriod
      retries_before_fail=RedrivePolicy
  aws.role:
    type: IAM::Role
    fields: trust=AssumeRolePolicyDocument
  aws.role_policies:
    type: IAM::RolePolicy
    fields: attached=- inline=PolicyDocument role=RoleName
  aws.route:
    type: EC2::Route
    fields:
      destination=DestinationCidrBlock is_borrowed=- table_id=RouteTableId target=GatewayId
  aws.route_table:
    type: EC2::RouteTable
  aws.scaling_group:
    type: AutoScaling::AutoScalingGroup
    fields:
      grace_period=HealthCheckGracePeriod group_ids=- health_check=HealthCheckType is_scaled=-
      is_scheduled=- login=- network=- protects_newcomers=NewInstancesProtectedFromScaleIn
      revision=LaunchTemplate role_arn=- ssh_user=- subnet_ids=VPCZoneIdentifier
  aws.search_domain:
    type: OpenSearchService::Domain
    fields:
      cluster=ClusterConfig cognito=CognitoOptions encrypted=EncryptionAtRestOptions
      encrypted_between_nodes=NodeToNodeEncryptionOptions engine=EngineVersion
      https_only=DomainEndpointOptions kms_key=EncryptionAtRestOptions/KmsKeyId network=VPCOptions
      options=AdvancedOptions policy=AccessPolicies slow_logs=LogPublishingOptions
      snapshot_hour=SnapshotOptions storage=EBSOptions
    differs:
      kms_key: A domain keeps the key that it was first encrypted with.
  aws.security_group:
    type: EC2::SecurityGroup
  aws.stack:
    type: CloudFormation::Stack
    fields: bucket=- creation=- template=- url=TemplateURL
  aws.subnet:
    type: EC2::Subnet
    fields:
      ip_block=CidrBlock map_public_ips=MapPublicIpOnLaunch table_id=- zone=AvailabilityZone
  aws.subscription:
    type: SNS::Subscription
    fields: topic=TopicArn whole_endpoint=-
  aws.table:
    type: DynamoDB::Table
    fields:
      capacity=ProvisionedThroughput indexes=GlobalSecondaryIndexes keys=KeySchema
      kms_key=SSESpecification local_indexes=LocalSecondaryIndexes stream=StreamSpecification
    differs:
      keys: UpdateTable takes no key schema.
      local_indexes: UpdateTable takes no local indexes.
  aws.target_group:
    type: ElasticLoadBalancingV2::TargetGroup
    fields: attributes=TargetGroupAttributes health=HealthCheckPath
  aws.topic:
    type: SNS::Topic
    fields: display_name=DisplayName kms_key=KmsMasterKeyId
  aws.vpc:
    type: EC2::VPC
    fields: dns_hostnames=EnableDnsHostnames dns_support=EnableDnsSupport ip_block=CidrBlock
  aws.vpc_endpoint:
    type: EC2::VPCEndpoint
    fields: policy=PolicyDocument service=ServiceName table_ids=RouteTableIds

# Entries, steps and objects for which CloudFormation has no type.
no_schema:
  aws.bucket_notice aws.cache_snapshot aws.certificate_issuance aws.certificate_record
  aws.classic_target aws.database_snapshot aws.image aws.invocation aws.object aws.pool_members
  aws.pool_notifications aws.pool_target aws.queue_delivery aws.retirement aws.search_linked_role
  aws.search_log_access aws.security_rules aws.snapshot aws.table_rows aws.target aws.trail_delivery
  aws.windows_password aws.invalidation aws.job_admission aws.job_target

# The cloud gives these no state, or one that does not say whether they can be used.
stateless:
  aws.container_secret aws.service_scaling aws.task_definition
  google.retirement aws.invalidation aws.job_admission aws.job_rule aws.job_target
  aws.address_attachment aws.alarm aws.bucket aws.bucket_notice aws.bucket_statements
  aws.cache_parameters aws.cache_subnets aws.certificate_record aws.classic_balancer
  aws.classic_target aws.database_options aws.database_parameters aws.database_secret
  aws.database_subnets aws.dhcp_options aws.dhcp_use aws.dns_record aws.dns_zone aws.elastic_ip
  aws.flow_log aws.function_permission aws.health_check aws.instance_profile aws.invocation
  aws.key_pair aws.launch_template aws.listener aws.listener_rule aws.log_group aws.managed_policy
  aws.metric_filter aws.object aws.pool_members aws.pool_notifications aws.pool_policy
  aws.pool_schedule aws.queue aws.queue_delivery aws.retirement aws.role aws.role_policies aws.route
  aws.route_table aws.search_linked_role aws.search_log_access aws.security_group aws.security_rules
  aws.subscription aws.table_rows aws.target_group aws.topic aws.trail_delivery aws.windows_password
  google.address google.agent_binding google.binding google.bucket google.firewall google.manifests
  google.network google.object google.route google.router google.service_account google.subnet
  google.windows_password local.play local.public_key local.secret

# Permissions that CloudFormation's handlers ask for and ours do not, as patterns, with the reason.
not_needed:
  "(autoscaling|cognito-idp|ecr|elasticfilesystem|firehose|kinesis|networkmanager):.*": No key uses that service.
  "(route53-recovery-control-config|s3files|s3tables|secretsmanager|vpc-lattice|vpce):.*": The same.
  "ec2:DescribeIpamPools": No key uses IPAM.
  "ec2:CreateSecurityGroup": A balancer is always given a group of ours.
  "iam:(GetRole|PassRole|CreateServiceLinkedRole)": These kinds are given no role, and no table has replicas.
  "kms:.*": Only a server asks for encryption by a key that the basket does not name.
  "logs:.*|s3:(GetObjectMetadata|ListBucket|REST.PUT.OBJECT)": They are for imports and deliveries that no key asks for.
  "s3:(GetObject|GetObjectVersion|GetBucketPolicy|PutBucketPolicy)": "`policy` adds them for the baskets that need them."
  "acm-pca:.*|managed-fleets:.*": No key uses a private authority, or a fleet that AWS manages.
  "route53:ChangeResourceRecordSets": A certificate's records are a kind of their own.
  "cloudwatch:(GetMetricData|PutMetricAlarm)": Auto Scaling's own role makes the alarms of target tracking.
  '(ec2|elasticloadbalancing):(Describe|Get)\*': We name each read that we make.
  "iam:(ListRoles|PutRolePolicy)": They are for monitoring roles and service roles that no key asks for.
  "lambda:.*ProvisionedConcurrencyConfig": Only ECS services are scaled by Application Auto Scaling.
  "ssm:.*": CloudFormation keeps a private key and runs documents there, and we do neither.
  "sts:AssumeRole": We accept a peering with the peer's own credentials.
