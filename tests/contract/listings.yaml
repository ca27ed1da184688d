# The listing of tests/strict/inventory.py that shows each kind. A sentence says why none does.
aws.address_attachment: AddressAttachments
aws.alarm: MetricAlarms
aws.balancer: LoadBalancers
aws.bucket: Buckets
aws.bucket_notice: BucketNotices
aws.bucket_statements: BucketStatements
aws.cache: ReplicationGroups
aws.cache_parameters: CacheParameterGroups
aws.cache_snapshot: CacheSnapshots
aws.cache_subnets: CacheSubnetGroups
aws.capacity_provider: CapacityProviders
aws.certificate: CertificateSummaryList
aws.certificate_issuance: It is a wait.
aws.certificate_record: Records
aws.classic_balancer: LoadBalancerDescriptions
aws.classic_target: ClassicTargets
aws.container_secret: SecretList
aws.database: DBInstances
aws.database_cluster: DBClusters
aws.database_member: DBInstances
aws.database_options: OptionGroupsList
aws.database_parameters: DBParameterGroups
aws.database_replica: DBInstances
aws.database_secret: SecretList
aws.database_snapshot: DBSnapshots
aws.database_subnets: DBSubnetGroups
aws.dhcp_options: DhcpOptions
aws.dhcp_use: DhcpUses
aws.distribution: Distributions
aws.invalidation: It is a step.
aws.dns_record: Records
aws.dns_zone: HostedZones
aws.ecs_cluster: ContainerClusters
aws.ecs_service: ContainerServices
aws.elastic_ip: Addresses
aws.event_mapping: EventSourceMappings
aws.file_system: FileSystems
aws.flow_log: FlowLogs
aws.function: Functions
aws.function_permission: FunctionStatements
aws.health_check: HealthChecks
aws.image: Images
aws.instance: Instances
aws.instance_profile: InstanceProfiles
aws.internet_gateway: InternetGateways
aws.invocation: It is a step.
aws.job_admission: TopicStatements
aws.job_rule: Rules
aws.job_target: JobTargets
aws.key_pair: KeyPairs
aws.launch_template: LaunchTemplates
aws.listener: Listeners
aws.listener_rule: ListenerRules
aws.log_group: logGroups
aws.managed_policy: Policies
aws.memcached: CacheClusters
aws.metric_filter: MetricFilters
aws.mount_target: MountTargets
aws.nat_gateway: NatGateways
aws.object: Objects
aws.peering: VpcPeeringConnections
aws.pool_members: Instances
aws.pool_notifications: NotificationConfigurations
aws.pool_policy: ScalingPolicies
aws.pool_schedule: ScheduledUpdateGroupActions
aws.pool_target: Targets
aws.queue: Queues
aws.queue_delivery: QueueStatements
aws.retirement: It is a step.
aws.role: Roles
aws.role_policies: RolePolicies
aws.route: Routes
aws.route_table: RouteTables
aws.scaling_group: AutoScalingGroups
aws.search_domain: DomainNames
aws.search_linked_role: It is the account's, and is never removed.
aws.search_log_access: LogStatements
aws.security_group: SecurityGroups
aws.security_rules: SecurityRules
aws.service_scaling: ScalableTargets
aws.snapshot: Snapshots
aws.stack: Stacks
aws.subnet: Subnets
aws.subscription: Subscriptions
aws.table: Tables
aws.table_rows: Rows
aws.target: Targets
aws.target_group: TargetGroups
aws.task_definition: TaskDefinitions
aws.topic: Topics
aws.trail_delivery: Deliveries
aws.vpc: Vpcs
aws.vpc_endpoint: VpcEndpoints
aws.windows_password: It is a step.
google.address: google.addresses
google.agent_binding: It is the project's, and is never removed.
google.binding: google.bindings
google.bucket: google.buckets
google.cluster: google.clusters
google.firewall: google.firewalls
google.function: google.functions
google.image: google.images
google.retirement: It is a step.
google.instance: google.instances
google.manifests: It is a step.
google.network: google.networks
google.node_pool: google.nodePools
google.object: google.objects
google.route: google.routes
google.router: google.routers
google.service_account: google.serviceAccounts
google.subnet: google.subnetworks
google.windows_password: It is a step.
local.play: It is a step.
local.public_key: It is a step.
local.secret: It is in no cloud.
