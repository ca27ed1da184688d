//! What a role is told of the deploy's other resources.

use super::*;

#[test]
fn a_role_is_given_whole_descriptions_and_every_address() {
    let lab = Lab::new();
    let used = "[{type: search_domain, name: find}, {type: nosqldb, name: carts}, {type: \
                notifier, name: news}]";
    let basket = lab.groomed(
        r#"- copy: {dest: "{{ out }}data", content: "{{ mu_deployment | to_json }}"}"#,
        &format!("add_private_ips: 2, dependencies: {used}"),
        "search_domains: [{name: find, elasticsearch_version: '7.10', advanced_options: \
         {indices.fielddata.cache.size: 30}}]\n\
         nosqldbs: [{name: carts, attributes: [{name: CartId, type: S}]}]\n\
         notifiers: [{name: news, display_name: Shop news}]",
    );
    lab.deploy_groomed(&basket).exits(0);
    let data: Json = serde_json::from_str(&lab.server.read("data")).unwrap();
    let expected = [
        ("/search_domains/find/domain_name", json!(lab.world.id("search_domain/find"))),
        ("/search_domains/find/kibana", json!(lab.world.output("search_domain/find", "kibana"))),
        ("/search_domains/find/elasticsearch_version", json!("7.10")),
        ("/search_domains/find/ebs_options/volume_size", json!(20)),
        ("/search_domains/find/advanced_options/indices.fielddata.cache.size", json!("30")),
        ("/search_domains/find/tags/MU-ID", json!("TRIAL")),
        ("/nosqldbs/carts/table_name", json!("TRIAL-CARTS")),
        ("/nosqldbs/carts/key_schema", json!([{"attribute_name": "CartId", "key_type": "HASH"}])),
        ("/notifiers/news/DisplayName", json!("Shop news")),
    ];
    for (pointer, value) in expected {
        assert_eq!(data.pointer(pointer), Some(&value), "{pointer} in {data:#}");
    }

    let found = lab
        .world
        .cloud
        .ask("ec2:DescribeInstances", json!({"InstanceIds": [lab.world.id("server/web")]}));
    let interface = &found["Reservations"][0]["Instances"][0]["NetworkInterfaces"][0];
    let listed = items(&data["servers"]["web"]["TRIAL-WEB"]["private_ip_list"]);
    assert_eq!((listed.len(), &listed[0]), (3, &interface["PrivateIpAddress"]));
    for address in items(&interface["PrivateIpAddresses"]) {
        assert!(listed.contains(&address["PrivateIpAddress"]), "{address}");
    }
    lab.world.assert_settled();
}
