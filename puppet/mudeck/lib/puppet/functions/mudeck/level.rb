# frozen_string_literal: true

require 'json'
require 'open3'

# A Hiera 5 backend. Puppet calls it once for each `uri`, and keeps what it returns.
Puppet::Functions.create_function(:'mudeck::level') do
  dispatch :level do
    param 'Struct[{uri => String, Optional[command] => String, Optional[region] => String, ' \
          'Optional[profile] => String, Optional[home] => String, Optional[parse_metadata] => Boolean}]', :options
    param 'Puppet::LookupContext', :context
  end

  def level(options, _context)
    flags = options.slice('region', 'profile', 'home').map { |name, value| "--#{name}=#{value}" }
    flags << '--parse-metadata' if options['parse_metadata']
    command = options.fetch('command', 'mudeck')
    data, errors, status = Open3.capture3(command, 'lookup', '--json', "--level=#{options['uri']}", *flags)
    raise Puppet::DataBinding::LookupError, "mudeck: #{errors.strip}" unless status.success?

    JSON.parse(data.force_encoding('UTF-8'))
  end
end
