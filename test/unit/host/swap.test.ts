import { expect, test } from 'vitest';
import { swapAtBoot } from '../../../src/facts/system.js';
import { prepare, standIns, up } from './support.js';

const UNIT_PATH = '/etc/systemd/system/keelson-swap-off.service';
const UNIT_TEXT = `# Managed by Keelson. The next \`keelson apply\` undoes edits.

[Unit]
Description=Turns swap off for the kubelet
After=swap.target
Before=kubelet.service

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/sbin/swapoff -a

[Install]
WantedBy=multi-user.target
`;
const texts = new Map([[UNIT_PATH, { content: UNIT_TEXT, mode: '644' }]]);

test.each(['zramswap', 'zram-config', 'dphys-swapfile'])(
  '%s is disabled, and the way back is kept first',
  async (name) => {
    const units = new Map([
      ['keelson-swap-off', up],
      [name, up],
    ]);
    const { script, step } = prepare({ facts: { texts, units } });
    expect(step('swap')?.diff).toBe(`-${name}.service\n`);
    expect(await script('swap')).toMatch(
      new RegExp(
        `enable ${name} && systemctl restart ${name}.*undo/swap/${name}.*disable ${name}; systemctl stop ${name}`,
        's',
      ),
    );
  },
);

test('a host whose swap is off for good has no step, and keeps its ways back', () => {
  const units = new Map([['keelson-swap-off', up]]);
  const facts = { texts, units, swapAtBoot: true, undo: ['swap/swap', 'swap/zramswap'] };
  expect(prepare({ facts }).names).not.toContain('swap');
});

test('swap that is off only until the next boot gets the unit', async () => {
  expect(await prepare({ facts: { swapAtBoot: true } }).script('swap')).toMatch(/swapoff -a.*start swap\.target/s);
});

test.each([
  ['Requires=\nWants=dev-zram0.swap', true],
  ['Requires="dev-disk-by\\\\x2dlabel-swap.swap"\nWants=', true],
  ['Requires=dev-masked.swap\nWants=', false],
  ['Requires=\nWants=', false],
])('swap.target with %j brings swap at boot: %s', async (shown, expected) => {
  const systemctl = `case $* in
    *swap.target) printf '%s\\n' "$SHOWN" ;;
    *' dev-zram0.swap' | *' dev-disk-by\\x2dlabel-swap.swap') echo LoadState=loaded ;;
    *) echo LoadState=masked ;;
    esac`;
  const { output } = await standIns({ systemctl }).run(swapAtBoot.command.text, { SHOWN: shown });
  expect(swapAtBoot.parse(output)).toBe(expected);
});
