//! The calls that we make to Elastic Load Balancing and ACM, and their passing errors.

use crate::support::errors::ErrorSigns;

const BALANCER_ERRORS: ErrorSigns = ErrorSigns {
    throttled: &[("PriorRequestNotComplete", "")],
    busy: &[("TargetGroupAssociationLimit", "")],
    not_yet_visible: &[
        ("InvalidConfigurationRequest", "Access Denied for bucket"),
        ("ValidationError", "Access Denied for bucket"),
        ("AccessDenied", "does not have permission to invoke"),
        ("InvalidTarget", ""),
    ],
    ..ErrorSigns::NONE
};

service! {
    client: balancers from aws_sdk_elasticloadbalancingv2,
    prefix: "elasticloadbalancing",
    errors: BALANCER_ERRORS,
    operations(Read): [
        describe_load_balancer_attributes,
        describe_tags,
        describe_target_group_attributes,
        describe_target_health,
    ],
    operations(Add): [
        create_listener,
        create_load_balancer,
        create_rule,
        create_target_group,
        register_targets,
    ],
    operations(Change): [
        add_tags,
        modify_listener,
        modify_load_balancer_attributes,
        modify_rule,
        modify_target_group,
        modify_target_group_attributes,
        remove_tags,
        set_security_groups,
        set_subnets,
    ],
    operations(Delete): [
        delete_listener,
        delete_load_balancer,
        delete_rule,
        delete_target_group,
        deregister_targets,
    ],
    paged(next_marker => set_marker): [
        describe_listeners,
        describe_load_balancers,
        describe_rules,
        describe_target_groups,
    ],
}

const CLASSIC_ERRORS: ErrorSigns = ErrorSigns {
    busy: &[
        ("DuplicateListener", ""),
        ("InvalidConfigurationRequest", "multiple subnets in the same AZ"),
    ],
    not_yet_visible: &[
        ("InvalidConfigurationRequest", "Access Denied for bucket"),
        ("ValidationError", "Access Denied for bucket"),
    ],
    ..ErrorSigns::NONE
};

service! {
    client: classic from aws_sdk_elasticloadbalancing,
    prefix: "elasticloadbalancing",
    errors: CLASSIC_ERRORS,
    operations(Read): [describe_instance_health, describe_load_balancer_attributes, describe_tags],
    operations(Add): [
        create_app_cookie_stickiness_policy,
        create_lb_cookie_stickiness_policy as CreateLBCookieStickinessPolicy,
        create_load_balancer,
        create_load_balancer_listeners,
        create_load_balancer_policy,
        register_instances_with_load_balancer,
    ],
    operations(Change): [
        add_tags,
        apply_security_groups_to_load_balancer,
        attach_load_balancer_to_subnets,
        configure_health_check,
        delete_load_balancer_listeners,
        detach_load_balancer_from_subnets,
        modify_load_balancer_attributes,
        remove_tags,
        set_load_balancer_listener_ssl_certificate as SetLoadBalancerListenerSSLCertificate,
        set_load_balancer_policies_of_listener,
    ],
    operations(Delete): [delete_load_balancer, deregister_instances_from_load_balancer],
    paged(next_marker => set_marker): [describe_load_balancers],
}
